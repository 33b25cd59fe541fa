"""Normalization and counting of the levels of a categorical column."""

import polars as pl

YES_WORDS = ("yes", "y", "true", "t", "sim", "s", "si", "sí", "verdadeiro", "checked", "x", "1")
NO_WORDS = ("no", "n", "false", "f", "não", "nao", "falso", "unchecked", "0")


def normalize_text(column: pl.Series) -> pl.Series:
    """Return `column` as lower-case NFKC text with collapsed whitespace, and null if blank."""
    text = format_cells(column)
    distinct = text.drop_nulls().unique()
    normalized = distinct.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    return text.replace(distinct, normalized.str.to_lowercase().replace("", None))


def format_cells(column: pl.Series) -> pl.Series:
    """Return `column` as text, in which a whole number has no decimal part."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def strip_final_periods(keys: pl.Series, known_keys: pl.Series) -> pl.Series:
    """Remove the final period of each unknown key that is one of `known_keys` without it.

    >>> strip_final_periods(pl.Series(["north.", "inc."]), pl.Series(["north"])).to_list()
    ['north', 'inc.']
    """
    if not keys.str.ends_with(".").any():
        return keys
    stripped = keys.str.strip_suffix(".")
    is_variant = stripped.is_in(known_keys.implode()) & ~keys.is_in(known_keys.implode())
    return stripped.zip_with(is_variant.fill_null(False), keys)


def count_levels(values: pl.Series, counts: pl.Series) -> pl.DataFrame:
    """Merge the distinct `values` that are one level, and sum their `counts`.

    Return the columns "key", "label" (the most frequent spelling) and "count", by descending count.
    """
    keys = normalize_text(values)
    keys = strip_final_periods(keys, keys.filter(~keys.str.ends_with(".")))
    cells = {"key": keys, "label": format_cells(values), "count": counts}
    return (
        pl.LazyFrame(cells)
        .drop_nulls()
        .sort("count", "label", descending=[True, False])
        .group_by("key")
        .agg(pl.col("label").first().str.strip_chars(), pl.col("count").sum())
        .sort("count", "key", descending=[True, False])
        .collect()
    )
