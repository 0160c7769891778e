"""What a column holds: numbers, dates or categories, as people write them."""
