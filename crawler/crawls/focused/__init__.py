"""The flow of `focused`."""
