"""The workbench. It is not `workbench/`, since `gaintree.workbench` is the function."""
