"""The run folder as files: writing, reading and verifying."""
