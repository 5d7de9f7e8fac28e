"""The parts of `bookstore` and `lookup`."""
