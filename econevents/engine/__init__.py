"""The world: clock, pulses, events, agents, parts, randomness, ledger and recording."""
