"""The notations of grammars and lists, each read into the one syntax tree."""
