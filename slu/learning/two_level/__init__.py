"""The two-level model of Pla et al., and the tagger that it can build on."""
