"""The flow of `bookstore` and `lookup`."""
