"""The default model: the unit-structure machine, weighted by learned features."""
