"""Bytes to frames and back. Knows nothing of column types or trees."""
