"""Exact nearest-prototype search.

The search filters and then refines. `bounds` computes a lower bound on the cost of every
prototype with float32 SIMD operations, and `refinement` evaluates in float64 only the prototypes
that their bounds do not exclude. A cost is a distance, squared if the metric is Euclidean.

`nearest` chooses among the strategies `full`, `tiled` (many rows), `subspace` (many features),
`sparse` (CSR rows) and `direct` (a few rows). Bounds only exclude prototypes, so every strategy
returns the same winners. `online` searches prototypes that change after each row, and `device`
searches on a GPU.
"""
