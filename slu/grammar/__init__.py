"""Grammars: notations, their one syntax tree, its compiler, and matching."""
