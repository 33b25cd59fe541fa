"""The algorithms of `SOMClusterer`: candidate partitions, null models and their comparison."""
