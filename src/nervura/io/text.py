"""Encoding detection and text decoding."""

__lazy_modules__ = ["chardet"]  # Python 3.15 imports it only for a file that is not Unicode.

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

import chardet

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.sources import ByteSource, open_binary, read_prefix, resolve_source

_LATIN_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1254", "mac-roman", "cp850"),
)
_ALL_ENCODINGS = (
    *_LATIN_ENCODINGS,
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp866", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "euc_jis_2004"),
)
"""Those that spreadsheets write. Each further one takes short Western files for its own."""
_PRIOR_WEIGHTS = {"cp1252": 1.5}
"""A few accented words fit several Latin encodings, of which this one is by far the commonest."""
_ADJACENT_NON_ASCII = re.compile(rb"[\x80-\xff][@-~]?[\x80-\xff]")
"""Matches a word in any other script, even with Shift JIS's trail bytes, but not a lone accent."""
_WORD = re.compile(rb"[^\s,;0-9]+")
_SAMPLE_SIZE = 2**16

UNDETECTED_ENCODING = DiagnosticCode(
    "undetected-encoding",
    "The file is not text, nor a workbook, Parquet, Stata, SPSS or SAS file. "
    "Export the table from its program as CSV.",
)
ASSUMED_ENCODING = DiagnosticCode(
    "assumed-encoding",
    "The file is not UTF-8, and is read as {encoding}, which gives {cell}. "
    "If that is wrong, pass {@encoding}.",
)
UNKNOWN_ENCODING = DiagnosticCode(
    "unknown-encoding",
    "{@encoding=encoding} is not a known encoding. Common ones are utf-8 and cp1252.",
)
INVALID_BYTES = DiagnosticCode(
    "invalid-bytes",
    "The file has bytes that are invalid in the encoding {encoding} ({reason}). "
    "Save it again as UTF-8 or, if all of it has one encoding, pass that as {@encoding}.",
)


def detect_encoding(source: ByteSource) -> str:
    """Detect the encoding of `source` from the first text in it that is not ASCII."""
    if not (sample := _sample_text(source)):
        return "utf_8"
    candidates = _ALL_ENCODINGS if _ADJACENT_NON_ASCII.search(sample) else _LATIN_ENCODINGS
    matches = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, compat_names=False
    )
    best = max(matches, key=lambda m: m["confidence"] * _PRIOR_WEIGHTS.get(m["encoding"] or "", 1))
    if best["encoding"] is None:
        raise NervuraError(UNDETECTED_ENCODING())
    return best["encoding"].removesuffix("-sig").replace("-", "_")


def diagnose_encoding(source: ByteSource, encoding: str) -> list[Diagnostic]:
    """Report a detected `encoding` that is a statistical guess, with a word to check it by."""
    if encoding.startswith("utf"):
        return []
    word = next((word for word in _sample_text(source).split() if not word.isascii()), b"")
    return [ASSUMED_ENCODING(encoding=encoding, cell=word.decode(encoding, "replace"))]


def _sample_text(source: ByteSource) -> bytes:
    """Return the distinct words around the first byte that is not ASCII, or nothing if all are.

    Numbers, delimiters and repetition would hide the language from the detector.
    """
    if b"\0" in (prefix := read_prefix(source, _SAMPLE_SIZE)):
        return prefix  # UTF-16 and binary data have no words at the level of bytes.
    with open_binary(source) as file:
        while (block := file.read(_SAMPLE_SIZE)).isascii():
            if not block:
                return b""
        file.seek(max(0, file.tell() - len(block) - 64))  # The start of a word may precede it.
        text = file.read(_SAMPLE_SIZE * 2) + file.readline(_SAMPLE_SIZE)
    return b" ".join(dict.fromkeys(_WORD.findall(text))) + b" "


def open_text(source: ByteSource, encoding: str) -> io.TextIOWrapper:
    """Open `source` as text with universal newlines, skipping any byte-order mark."""
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(open_binary(source), "utf-8-sig" if name == "utf-8" else name)
    except LookupError:
        raise NervuraError(UNKNOWN_ENCODING(encoding=encoding)) from None


@contextlib.contextmanager
def translate_decode_errors(encoding: str | None) -> Iterator[None]:
    """Convert a UnicodeError in the block to a NervuraError that names `encoding`."""
    try:
        yield
    except UnicodeError as error:
        reason = getattr(error, "reason", str(error))
        raise NervuraError(INVALID_BYTES(encoding=encoding, reason=reason)) from None


def read_text(path: str | Path, max_length: int = -1) -> str:
    """Read a text file in its detected encoding, up to `max_length` characters if that is given."""
    source = resolve_source(path)
    try:
        with open_text(source, detect_encoding(source)) as file:
            return file.read(max_length)
    except UnicodeError, NervuraError:
        raise NervuraError(
            f'"{path}" is not text in a single encoding. Save it again as UTF-8.'
        ) from None
