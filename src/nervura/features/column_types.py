"""Inference of a column's type from the statistics of its values and from its name."""

from nervura.features.answer_scales import find_answer_scale
from nervura.features.column_names import split_words
from nervura.features.dates import are_serial_dates, is_time_of_day, parse_dates
from nervura.features.levels import NO_WORDS, YES_WORDS
from nervura.features.schema import ColumnSettings
from nervura.features.sketches import ValueSketch
from nervura.features.statistics import ColumnStatistics

MAX_CATEGORY_LEVELS = 1000

# An English name ends with its head noun, and a Portuguese one starts with it.
_CODE_HEADS = {
    *("id", "code", "cod", "codigo", "key", "uuid", "sku", "isbn", "ssn", "cpf", "cnpj"),
    *("zip", "zipcode", "postcode", "cep", "fips", "ibge", "status"),
}
_LEADING_CODE_HEADS = _CODE_HEADS - {"code", "key", "zip", "status"}
_SERIAL_HEADS = {"index", "row", "no", "nr", "num", "number", "numero", "pid", "uid", "ref"}
_PHONE_WORDS = {"phone", "telephone", "telefone", "celular"}
_MEASUREMENT_WORDS = {
    *("of", "per", "count", "total", "amount", "sum", "size", "length", "score", "value", "price"),
    *("cost", "revenue", "sales", "income", "population", "gdp", "bytes", "volume", "balance"),
    *("valor", "preco", "receita", "populacao", "pib", "quantidade"),
}
_DATE_WORDS = {"date", "data", "fecha"}
_YEAR_WORDS = {"year", "yr", "ano"}
_PERIOD_WORDS = {"fiscal", "calendar", "reference", "report", "survey", "de", "referencia", "base"}
_EVENT_WORDS = {
    *("day", "dia", "when", "at", "on", "since", "until", "start", "end", "due", "born", "last"),
    *("opened", "closed", "created", "updated", "modified", "started", "ended", "hired", "joined"),
    *("shipped", "delivered", "ordered", "received", "issued", "registered", "posted", "published"),
}
_NAME_WORDS = {"name", "nome", "nombre", "title", "label"}
_MIN_TICK_COUNT = 3  # One or two equal cells in a blank column are remarks rather than answers.
_MAX_TICKED_FRACTION = 0.95  # A few blanks among equal cells are omissions rather than answers.


def infer_column_type(
    statistics: ColumnStatistics, row_count: int, table_row_count: int
) -> ColumnSettings:
    """Return the `type` of a column of `row_count` rows, with any fields that follow from it.

    `table_row_count` is larger if those rows are a sample. A `reason` means that the column has
    nothing to encode.
    """
    if statistics.kind == "nested":
        return {"type": "text", "reason": "nested" if statistics.value_count else "empty"}
    if not statistics.value_count:
        return {"type": "number", "reason": "empty"}
    if statistics.is_numeric:
        return _infer_numeric_type(statistics, row_count, table_row_count)
    sketch = statistics.get_sketch()
    if statistics.kind == "date" or _are_dates(sketch):
        return {"type": "date"} | ({"reason": "constant"} if len(sketch.values) == 1 else {})
    return _infer_text_type(statistics, row_count)


def has_name_word(column_name: str) -> bool:
    """Return whether `column_name` has a word such as "name" or "title"."""
    return not _NAME_WORDS.isdisjoint(split_words(column_name))


def _infer_numeric_type(
    statistics: ColumnStatistics, row_count: int, table_row_count: int
) -> ColumnSettings:
    numbers = statistics.numbers
    if numbers.minimum == numbers.maximum:
        if numbers.minimum == 1 and numbers.value_count <= _MAX_TICKED_FRACTION * row_count:
            return {"type": "flag", "is_tick_box": True}
        return {"type": statistics.kind, "reason": "constant"}
    if statistics.kind == "duration" or not numbers.is_integer or numbers.minimum < 0:
        return {"type": statistics.kind}
    words = split_words(statistics.name)
    if _are_integer_dates(statistics, words):
        return {"type": "date"}
    is_identifier = _are_identifiers(statistics, words, table_row_count)
    return {"type": "identifier" if is_identifier else "number"}


def _are_integer_dates(statistics: ColumnStatistics, words: list[str]) -> bool:
    """Return whether the name denotes a time, rather than a property, and the values agree."""
    if not words or _MEASUREMENT_WORDS & set(words) - {"of"}:
        return False
    is_period = bool(_YEAR_WORDS & set(words)) and set(words) <= _YEAR_WORDS | _PERIOD_WORDS
    if is_period or words[0] in _DATE_WORDS or words[-1] == "date":
        return not parse_dates(statistics.get_sketch().values).values.has_nulls()
    return set(words) <= _EVENT_WORDS and are_serial_dates(statistics.get_sketch().values)


def _are_identifiers(statistics: ColumnStatistics, words: list[str], row_count: int) -> bool:
    """Return whether a column of non-negative integers holds labels rather than quantities."""
    count, low, high, *_ = statistics.numbers

    def is_unique(min_fraction: float) -> bool:
        return statistics.distinct_count >= min_fraction * count

    span = high - low + 1
    is_sample = count < row_count
    spans_all_rows = span == row_count or (is_sample and 0.99 * row_count < span < row_count)
    if spans_all_rows and row_count >= 10 and is_unique(1):
        return True
    if _MEASUREMENT_WORDS & set(words):
        return False
    if low >= 1e8 and count >= 10 and is_unique(0.95) and _have_fixed_width(low, high):
        return True
    if not words:
        return False
    if words[-1] in _CODE_HEADS or words[0] in _LEADING_CODE_HEADS:
        return True
    if _PHONE_WORDS & set(words):
        return low >= 1e6
    if {"rank", "ranking"} & set(words):  # The rows' own ranks, and not answers that rank options.
        return high >= count / 2 and is_unique(0.6)
    is_serial = words[-1] in _SERIAL_HEADS and (len(words) == 1 or words[-1] != "index")
    return is_serial and is_unique(0.95 if len(words) == 1 else 1)


def _have_fixed_width(low: float, high: float) -> bool:
    """Return whether integers have the same digit count, apart from a lost leading zero."""
    return len(f"{low:.0f}") == len(f"{high:.0f}") or high < 2 * low


def _are_dates(sketch: ValueSketch) -> bool:
    texts, counts = sketch.values.head(500).str.strip_chars(), sketch.counts.head(500)
    min_count = 0.8 * float(counts.sum())
    return counts.filter(texts.str.contains("[0-9]")).sum() > min_count and (
        is_time_of_day(texts)
        or counts.filter(parse_dates(texts).values.is_not_null()).sum() > min_count
    )


def _infer_text_type(statistics: ColumnStatistics, row_count: int) -> ColumnSettings:
    sketch = statistics.get_sketch()
    levels = statistics.levels
    keys, labels, counts = levels["key"], levels["label"], levels["count"]
    if sketch.is_complete:
        value_count, level_count = float(counts.sum()), float(len(levels))
    else:
        value_count, level_count = statistics.value_count, statistics.distinct_count
    if not level_count:
        return {"type": "category", "reason": "empty"}
    if level_count == 1:
        if _is_tick_box(statistics.name, keys[0], value_count, row_count):
            return {"type": "flag", "is_tick_box": True}
        return {"type": "category", "reason": "constant"}
    if level_count == 2 and keys.is_in(YES_WORDS).any() and keys.is_in(NO_WORDS).any():
        return {"type": "flag"}
    if scale := find_answer_scale(labels.head(100).to_list()):
        return {"type": "ordinal", "levels": scale}
    has_sentences = counts.filter(labels.str.count_matches(r"\s+") >= 7).sum() > counts.sum() / 2
    if has_sentences and level_count > min(30, value_count / 2):
        return {"type": "text"}
    if level_count <= min(MAX_CATEGORY_LEVELS, value_count / 2) or level_count <= min(
        3, value_count - 1
    ):
        return {"type": "category"}
    is_code = labels.str.contains(r"^([A-Z]{1,4}|\S*[0-9]\S*)$")
    has_codes = counts.filter(is_code).sum() > 0.9 * float(counts.sum())
    return {"type": "identifier" if has_codes and not has_name_word(statistics.name) else "name"}


def _is_tick_box(column_name: str, level: str, value_count: float, row_count: int) -> bool:
    """Return whether the blank cells of a column with one `level` mean "no"."""
    words = set(split_words(level))
    is_mark = level in YES_WORDS or (bool(words) and words <= set(split_words(column_name)))
    if is_mark:
        return value_count < row_count and level not in NO_WORDS
    is_answer = _MIN_TICK_COUNT <= value_count <= _MAX_TICKED_FRACTION * row_count
    return is_answer and level not in NO_WORDS
