"""The fitted tree as flat arrays: conditions, routing and the model file."""
