"""Frames, the records that carry them, and the meaning tape that they are built from."""
