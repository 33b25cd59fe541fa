"""Panels: tables with one row for each entity and period, such as countries by year."""
