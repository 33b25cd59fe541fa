"""The text format of SOM_PAK and LVQ_PAK, for data (.dat) and codebooks (.cod)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from nervura.diagnostics import quote_value
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats

MAX_DIMENSION = 20_000
_QUALIFIER_PREFIXES = ("weight=", "fixed=")


@dataclass
class PakFile:
    """The parsed content of a data or codebook file."""

    header: list[str]  # The tokens after the dimension. A map has topology, xdim, ydim and kernel.
    values: Floats  # NaN for a missing value, which the file writes as x.
    labels: list[list[str]]
    weights: Floats | None = None  # The weight= qualifiers, if any row has one.
    fixed: list[str | None] | None = None  # The fixed= qualifiers, if any row has one.

    def to_frame(self) -> pl.DataFrame:
        """Return the columns x1 to xN, then `label`, `weight` and `fixed` where they occur."""
        columns = [
            pl.Series(f"x{number}", values, nan_to_null=True)
            for number, values in enumerate(self.values.T, start=1)
        ]
        if any(self.labels):
            columns.append(pl.Series("label", [" ".join(row) or None for row in self.labels]))
        if self.weights is not None:
            columns.append(pl.Series("weight", self.weights))
        if self.fixed is not None:
            columns.append(pl.Series("fixed", self.fixed, pl.String))
        return pl.DataFrame(columns)


def is_pak(prefix: str, has_dat_suffix: bool) -> bool:
    """Return whether `prefix` starts with a dimension and a row of at least that many values."""
    rows = _tokenize_lines(prefix.splitlines())
    (_, header), (_, first_row) = next(rows, (0, [""])), next(rows, (0, []))
    is_header = len(header) == 1 or header[1] in ("hexa", "rect", "lvq")
    min_dimension = 1 if has_dat_suffix else 2
    return is_header and min_dimension <= _parse_dimension(header[0]) <= len(first_row)


def parse_pak(lines: Iterable[str]) -> PakFile:
    """Parse the lines of a data or codebook file."""
    rows = _tokenize_lines(lines)
    line_number, header = next(rows, (1, [""]))
    dimension = _parse_dimension(header[0])
    if not 0 < dimension <= MAX_DIMENSION:
        raise NervuraError(
            f"Line {line_number} must start with the dimension, from 1 to {MAX_DIMENSION:,}."
        )
    values, labels, weights, fixed = [], [], [], []
    for line_number, tokens in rows:
        if len(tokens) < dimension:
            raise NervuraError(
                f"Line {line_number} has {len(tokens)} values, not {dimension}. "
                "Write x for a missing value."
            )
        numbers, trailing = tokens[:dimension], tokens[dimension:]
        qualifiers = dict(
            token.split("=", 1) for token in trailing if token.startswith(_QUALIFIER_PREFIXES)
        )
        values.append(
            [math.nan if token == "x" else _parse_float(token, line_number) for token in numbers]
        )
        weights.append(_parse_float(qualifiers.get("weight", "1"), line_number))
        labels.append([token for token in trailing if not token.startswith(_QUALIFIER_PREFIXES)])
        fixed.append(qualifiers.get("fixed"))
    return PakFile(
        header[1:],
        np.array(values).reshape(-1, dimension),
        labels,
        np.array(weights) if any(weight != 1 for weight in weights) else None,
        fixed if any(fixed) else None,
    )


def format_pak(content: PakFile) -> str:
    """Return the text of a file, with values at full precision."""
    lines = [" ".join([str(content.values.shape[1]), *content.header])]
    for i, (row, labels) in enumerate(zip(content.values.tolist(), content.labels, strict=True)):
        tokens = ["x" if math.isnan(value) else repr(value) for value in row]
        tokens += ["_".join(label.split()) for label in labels]
        if content.weights is not None and content.weights[i] != 1:
            tokens.append(f"weight={float(content.weights[i])!r}")
        if content.fixed is not None and content.fixed[i]:
            tokens.append(f"fixed={content.fixed[i]}")
        lines.append(" ".join(tokens))
    return "\n".join(lines) + "\n"


def _tokenize_lines(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each line's number and tokens. A # starts a comment only in the first column."""
    for line_number, line in enumerate(lines, start=1):
        if not line.startswith("#") and (tokens := line.split()):
            yield line_number, tokens


def _parse_dimension(token: str) -> int:
    """Return the integer in `token`, or 0 if it is not one of at most 8 digits."""
    return int(token) if token.isdecimal() and len(token) < 9 else 0


def _parse_float(token: str, line_number: int) -> float:
    try:
        return float(token)
    except ValueError:
        raise NervuraError(
            f"Line {line_number} has {quote_value(token)} where a number is expected. "
            "Write x for a missing value."
        ) from None
