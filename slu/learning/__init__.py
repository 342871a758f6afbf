"""Models that are learned from labelled sentences. Only their training needs pynini."""
