"""A frozen, pretrained sentence encoder: fetched once, quantised, and kept in the model file."""
