"""Supervised learning on a table. `training` and `inference` hold the entry points."""
