"""Normalization, deduplication and lookup of column names."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from nervura.errors import NervuraError


def normalize_name(name: str) -> str:
    """Return `name` case-folded and with its whitespace collapsed."""
    return " ".join(name.casefold().split())


def split_words(name: str) -> list[str]:
    """Split `name` into lower-case ASCII words, at separators, case changes and digits.

    >>> split_words("EstaçãoCódigo_2")
    ['estacao', 'codigo', '2']
    """
    text = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", text)]


def to_list(names: str | Iterable[str] | None) -> list[str]:
    """Convert None, one string or an iterable of strings to a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Add an occurrence number to each duplicate name, and name empty ones by position.

    >>> deduplicate_names(["a", "", "a"])
    ['a', 'column_2', 'a (2)']
    """
    original_names = list(names)
    reserved, occurrences, unique_names = set(original_names), Counter[str](), []
    for position, name in enumerate(original_names, start=1):
        occurrences[name] += 1
        if not name or occurrences[name] > 1:
            name = f"{name} ({occurrences[name]})" if name else f"column_{position}"
            while name in reserved:
                name += "'"
            reserved.add(name)
        unique_names.append(name)
    return unique_names


def find_columns(requested: Iterable[str], available: list[str]) -> list[str]:
    """Return the name in `available` for each name in `requested`, or raise.

    A name matches exactly or, if the match is unique, after `normalize_name`. One that does not
    match is split at its commas.
    """
    exact_names, by_normalized_name, columns = set(available), defaultdict(list), []
    for name in available:
        by_normalized_name[normalize_name(name)].append(name)
    for name in requested:
        matches = [name] if name in exact_names else by_normalized_name[normalize_name(name)]
        if not matches and "," in name:
            columns += find_columns(filter(None, name.split(",")), available)
        elif len(matches) == 1:
            columns += matches
        else:
            raise NervuraError(
                f'The table has no column "{name}". {_suggest_name(name, available)}'
            )
    return columns


def match_column(name: str, available: list[str]) -> str | None:
    """Return the name in `available` that equals `name`, if need be after `normalize_name`."""
    if name in available:
        return name
    matches = [other for other in available if normalize_name(other) == normalize_name(name)]
    return matches[0] if len(matches) == 1 else None


def _suggest_name(name: str, available: list[str]) -> str:
    if close_matches := difflib.get_close_matches(name, available, n=1, cutoff=0.7):
        return f'Did you mean "{close_matches[0]}"?'
    return f"Its columns are: {', '.join(available[:8])}{', ...' * (len(available) > 8)}."
