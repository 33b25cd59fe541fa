"""Detection of a table's file format from its content."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from nervura.errors import NervuraError
from nervura.io.som_pak import is_pak
from nervura.io.sources import ByteSource, read_prefix
from nervura.io.tables.options import ReadOptions
from nervura.io.text import detect_encoding, open_text, translate_decode_errors

type FormatName = Literal[
    "parquet", "workbook", "dta", "sav", "por", "sas7bdat", "xport", "arff", "som_pak", "text"
]

_SIGNATURES: dict[FormatName, bytes] = {
    "parquet": rb"PAR1",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",  # From Stata 13, and before it.
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_MARKUP_PATTERN = r"""(?i)\s*+(?:<(?:!doctype|\?xml|html|table)\b|\[?\s*+\{\s*+"[^"]*+"\s*+:)"""
_ARFF_HEADER_PATTERN = r"(?i)(?:[ \t]*+(?:%.*+)?\n)*+[ \t]*@relation\b"


class FileFormat(NamedTuple):
    """A format's name, where "text" is delimited text, and its encoding if it is not binary."""

    name: FormatName
    encoding: str = ""


def detect_binary_format(source: ByteSource) -> FormatName | None:
    """Detect a binary format from its signature, or return None."""
    prefix = read_prefix(source, 64)
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, prefix)), None)


def detect_format(source: ByteSource, path: str | Path, options: ReadOptions) -> FileFormat:
    """Detect the format of `source`. `path` matters only for one-dimensional SOM_PAK data."""
    if name := detect_binary_format(source):
        return FileFormat(name)
    encoding = options.encoding or detect_encoding(source)
    with translate_decode_errors(encoding), open_text(source, encoding) as file:
        prefix = file.read(2**16)
    if re.match(_ARFF_HEADER_PATTERN, prefix):
        return FileFormat("arff", encoding)
    if options.delimiter is None and re.match(_MARKUP_PATTERN, prefix):
        raise NervuraError("The file is JSON, HTML or XML, which is not read. Convert it to CSV.")
    if options.delimiter is None and is_pak(prefix, ".dat" in Path(path).suffixes):
        return FileFormat("som_pak", encoding)
    return FileFormat("text", encoding)
