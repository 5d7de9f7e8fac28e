"""The parts of `deepweb`."""
