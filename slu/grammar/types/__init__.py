"""The built-in types: numbers, times, dates, durations and free text."""
