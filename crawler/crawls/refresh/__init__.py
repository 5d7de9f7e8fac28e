"""The flow of `refresh`."""
