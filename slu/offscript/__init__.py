"""Sentences that a grammar does not match: repairs, learned readings, and checks on both."""
