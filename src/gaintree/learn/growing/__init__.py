"""The one grower, the tree that it writes, and the rows behind it."""
