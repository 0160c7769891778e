"""One view of every kind of table: pandas, Polars, NumPy, sparse and plain Python."""
