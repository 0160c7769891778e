"""The ways of cutting a grown tree back."""
