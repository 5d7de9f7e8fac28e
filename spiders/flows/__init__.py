"""The parts of each spider. They are imported only when that spider runs."""
