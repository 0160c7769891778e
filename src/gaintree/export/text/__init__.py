"""The tree as text and as JSON."""
