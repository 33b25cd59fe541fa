"""Kohonen's self-organizing map, the estimators that derive from it, and its quality measures."""
