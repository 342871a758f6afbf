"""Sentences that no grammar matches: a lattice of edits, candidates, witnesses and one scorer."""
