"""Scores of a model on labelled sentences, and reports of them."""
