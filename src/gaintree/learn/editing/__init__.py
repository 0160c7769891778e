"""A user's changes to a fitted tree."""
