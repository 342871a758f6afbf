"""Benchmarks: `python -m benchmarks --data FOLDER [NAME]...`."""
