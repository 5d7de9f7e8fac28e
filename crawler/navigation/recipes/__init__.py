"""Builds and stores recipes: how to turn a query into a request on one site."""
