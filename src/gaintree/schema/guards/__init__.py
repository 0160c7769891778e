"""What should not be learned from as it stands: IDs, leaks, missing codes and rare values."""
