"""Text: normalisation, words, spelling, and what we know of each language."""
