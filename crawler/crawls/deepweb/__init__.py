"""The flow of `deepweb`."""
