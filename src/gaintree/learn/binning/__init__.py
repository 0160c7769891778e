"""From a table's values to bins, and to one small code for each cell."""
