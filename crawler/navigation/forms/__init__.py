"""Finds how to search a site, and keeps that as a recipe: how to turn a query into a request."""
