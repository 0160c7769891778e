"""Text, SQL, Python, SVG and DOT, all reading the same conditions."""
