"""Weighted finite-state machines. This package knows nothing of frames or languages."""
