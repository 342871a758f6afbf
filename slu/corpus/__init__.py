"""Corpora: those that a grammar generates, and those in files."""
