"""The same pipeline over a table in parts."""
