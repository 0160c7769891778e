"""Frames to typed columns and a Schema. Knows nothing of trees."""
