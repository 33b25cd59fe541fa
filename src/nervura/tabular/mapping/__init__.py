"""Clustering and outlier detection on a table. `pipeline` holds the entry points."""
