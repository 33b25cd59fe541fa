"""Rendering of results as self-contained HTML pages: the explorer and the training report."""
