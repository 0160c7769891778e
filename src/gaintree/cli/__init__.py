"""The gaintree command, a module per verb."""
