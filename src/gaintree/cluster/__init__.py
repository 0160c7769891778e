"""The pipeline of `stream`, with its parts on the workers of a Dask cluster."""
