"""The parts of `focused`."""
