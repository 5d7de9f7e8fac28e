"""Canonical URLs, learned URL rules, and near-duplicate pages."""
