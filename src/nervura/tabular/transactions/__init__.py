"""Transactions: tables with many rows for each entity, which are summarized before mapping."""
