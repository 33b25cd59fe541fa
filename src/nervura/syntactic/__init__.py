"""Syntactic pattern recognition: context-free grammars, chart parsing and contour encoding."""
