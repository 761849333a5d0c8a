"""File → series → windows."""
