"""The parts of `refresh`."""
