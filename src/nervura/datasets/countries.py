"""Country names, ISO 3166 codes and map outlines."""

import functools
import json
import re
import unicodedata
from pathlib import Path
from typing import Any

_ABBREVIATIONS = {
    "rep": "republic",
    "dem": "democratic",
    "st": "saint",
    "isl": "islands",
    "is": "islands",
}
_STOP_WORDS = {"the", "of", "and"}


@functools.cache
def load_countries() -> dict[str, dict[str, Any]]:
    """Return a record for each ISO alpha-2 code.

    A record has "codes", "names", and either an SVG path "outline" or a point "dot", in the
    coordinates of a world map that is 2,000 units wide.
    """
    return dict(json.loads(Path(__file__).with_name("world.json").read_text("utf-8")))


def find_country_code(name: str) -> str | None:
    """Return the alpha-2 code for a country name or ISO code, or None if `name` matches none.

    >>> [find_country_code(name) for name in ("Côte d'Ivoire", "Korea, Rep.", "World")]
    ['CI', 'KR', None]
    """
    return _build_name_index().get(_normalize_name(name))


@functools.cache
def _build_name_index() -> dict[frozenset[str], str]:
    return {
        _normalize_name(name): code
        for code, country in load_countries().items()
        for name in country["codes"] + country["names"]
    }


def _normalize_name(name: str) -> frozenset[str]:
    """Return the set of words in `name`, so that "Korea, Rep." equals "Republic of Korea"."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.findall("[a-z0-9]+", re.sub("[.']", "", ascii_name.replace(". ", " ")))
    return frozenset(_ABBREVIATIONS.get(word, word) for word in words) - _STOP_WORDS
