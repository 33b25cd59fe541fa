"""Number formatting for summaries, reports and terminal output."""

import math


def format_number(value: float | None) -> str:
    """Format `value` with three significant digits, or with all digits of its integer part.

    >>> [format_number(value) for value in (0.012345, 12.345, 1234.5, 2.5e7)]
    ['0.0123', '12.3', '1,234', '25,000,000']
    """
    if value is None or math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value + 0:.3g}"


def format_count(count: int, noun: str) -> str:
    """Format `count` followed by the singular or plural of `noun`.

    >>> format_count(1, "row"), format_count(1200, "country")
    ('1 row', '1,200 countries')
    """
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def format_percentage(fraction: float) -> str:
    """Round `fraction` to a whole percentage. Only 0 gives "0%", and only 1 gives "100%".

    >>> [format_percentage(fraction) for fraction in (0, 0.001, 0.256, 0.999, 1)]
    ['0%', '<1%', '26%', '>99%', '100%']
    """
    is_exact = math.isclose(fraction, round(fraction, 0), abs_tol=1e-12)
    text = f"{abs(fraction):.0%}"
    return text if is_exact else {"0%": "<1%", "100%": ">99%"}.get(text, text)
