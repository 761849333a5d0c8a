"""Baselines, foundation models, and users' functions and files."""
