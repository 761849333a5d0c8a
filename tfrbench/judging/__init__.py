"""Judges of the reasoning, apart from the numbers."""
