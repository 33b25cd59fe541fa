"""Timing, workloads and output that all suites share."""
