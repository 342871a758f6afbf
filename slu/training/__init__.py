"""From a grammar and labelled sentences to a finished model."""
