"""Temporary on-disk storage for data frames."""

import io
import tempfile
import weakref
from collections.abc import Iterator
from itertools import pairwise

import polars as pl


class FrameSpool:
    """An append-only sequence of frames in a temporary file, deleted on garbage collection."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets = [0]
        weakref.finalize(self, self._file.close)

    @staticmethod
    def serialize_frame(frame: pl.DataFrame) -> bytes:
        """Serialize `frame` for `append`. It is safe to call from any thread or process."""
        return frame.write_ipc(None, compression="lz4").getvalue()

    def append(self, serialized_frame: bytes) -> None:
        """Append a frame that `serialize_frame` returned."""
        start = self._file.seek(self._offsets[-1])
        self._offsets.append(start + self._file.write(serialized_frame))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for start, stop in pairwise(self._offsets):
            self._file.seek(start)
            yield pl.read_ipc(io.BytesIO(self._file.read(stop - start)))
