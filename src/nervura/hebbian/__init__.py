"""Hebbian learning: associative memories and principal component analysis."""
