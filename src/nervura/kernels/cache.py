"""The on-disk cache of compiled kernels.

Each signature of a kernel has one file: a checksum, then the pickled machine code. The checksum
covers both the code and the kernel's fingerprint, so one comparison rejects a file that is stale,
truncated or corrupt. The kernel is then recompiled and the file overwritten. There is no index
file for concurrent processes to contend for.
"""

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache

from nervura.kernels.fingerprint import compute_fingerprint

_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class _CacheEntry(NamedTuple):
    path: Path
    fingerprint: bytes

    def compute_checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self.fingerprint + payload).digest()


class KernelCache(FunctionCache):
    """A replacement for Numba's cache that tracks callees and treats any failure as a miss."""

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the cached compile result for `signature`, or None if there is no valid one."""
        target_context.refresh()
        with contextlib.suppress(Exception):
            entry = self._locate_entry(signature, target_context.codegen())
            content = entry.path.read_bytes()
            checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if checksum == entry.compute_checksum(payload):
                return self._impl.rebuild(target_context, pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        """Write `compile_result` if possible. After a failure, the next process recompiles."""
        with contextlib.suppress(Exception):
            if self._impl.check_cachable(compile_result):
                entry = self._locate_entry(signature, compile_result.codegen)
                payload = serialize.dumps(self._impl.reduce(compile_result))
                self._impl.locator.ensure_cache_path()
                entry.path.write_bytes(entry.compute_checksum(payload) + payload)

    def _locate_entry(self, signature: Any, codegen: Any) -> _CacheEntry:
        function = self._py_func
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        identity = function.__module__, function.__qualname__, function.__closure__
        variant = compute_fingerprint([identity, signature, codegen.magic_tuple()])
        settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
        return _CacheEntry(
            Path(
                self.cache_path, f"{name}.{sys.implementation.cache_tag}.{variant.hex()[:16]}.nbc"
            ),
            compute_fingerprint([variant, _VERSIONS, settings, self._dispatcher]),
        )
