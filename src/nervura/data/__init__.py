"""Input validation, summary statistics, and sources of training rows.

`source.DataSource` is the interface that training uses. `memory`, `dask` and `device` implement it.
"""
