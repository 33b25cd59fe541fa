"""Byte sources: regular files, gzip files, pipes and standard input."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from nervura.errors import NervuraError

BLOCK_SIZE = 2**20
MAX_DECOMPRESSED_SIZE = 2**31
"""The limit, in bytes, on the content of a gzip file or a workbook."""

type ByteSource = Path | bytes
"""Bytes that can be read repeatedly. A regular file stays on disk, which saves a copy in memory."""


def resolve_source(path: str | Path) -> ByteSource:
    """Return the path of an uncompressed regular file, and otherwise the decompressed bytes.

    The path "-" is standard input.
    """
    source: ByteSource = sys.stdin.buffer.read() if str(path) == "-" else Path(path).expanduser()
    if isinstance(source, Path):
        if source.is_dir():
            raise NervuraError(f'"{path}" is a directory. Pass the path of a file.')
        if not source.is_file():  # A pipe can be read only once.
            source = source.read_bytes()
    if not is_gzip(source):
        return source
    try:
        with open_binary(source) as compressed, gzip.open(compressed) as file:
            # Seeking decompresses and discards, so it measures the size in constant memory.
            check_decompressed_size(file.seek(MAX_DECOMPRESSED_SIZE + 1))
            file.seek(0)
            return file.read()
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise NervuraError(
            f'"{path}" is a corrupt gzip file ({error}). Compress it again.'
        ) from None


def is_gzip(source: ByteSource) -> bool:
    """Return whether `source` starts with the gzip magic number."""
    return read_prefix(source, 2) == b"\x1f\x8b"


def check_decompressed_size(byte_count: int) -> None:
    """Raise if `byte_count` exceeds `MAX_DECOMPRESSED_SIZE`."""
    if byte_count > MAX_DECOMPRESSED_SIZE:
        raise NervuraError(
            f"The file decompresses to more than the limit of {MAX_DECOMPRESSED_SIZE / 2**30:g} "
            "GiB. Decompress it first, or save it as Parquet."
        )


def open_binary(source: ByteSource) -> BinaryIO:
    """Open `source` as a binary stream at offset 0."""
    return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)


def read_prefix(source: ByteSource, byte_count: int) -> bytes:
    """Return the first `byte_count` bytes of `source`."""
    with open_binary(source) as file:
        return file.read(byte_count)


def has_byte(source: ByteSource, byte: bytes) -> bool:
    """Return whether `source` contains `byte`."""
    with open_binary(source) as file:
        return any(byte in block for block in iter(lambda: file.read(BLOCK_SIZE // 4), b""))
