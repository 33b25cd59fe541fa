"""Oracles, generated data and fixtures that several test modules share."""
