"""Deciding by a language model: the client, the tools, the tape's oracle and the policy."""
