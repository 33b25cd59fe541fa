"""Suites that cover every estimator."""
