"""Evidence from rows that belong together, counted in independent cases."""
