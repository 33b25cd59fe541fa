"""Small bundled data sets. The package's `CREDITS.md` lists their sources."""

from pathlib import Path

POVERTY = Path(__file__).with_name("poverty.csv")
"""The path of a CSV file of 16 living-standard indicators per country (CIA World Factbook)."""
