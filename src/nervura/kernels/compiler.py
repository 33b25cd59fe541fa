"""Decorators that compile kernels and their callees with Numba."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event

from nervura.kernels.cache import KernelCache

# Without Numba's runtime (_nrt), a kernel cannot allocate and executes no atomic reference
# counting. Its Python caller passes in all working memory.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

as_signed = cast("Callable[[Any], int]", np.int64)
"""Cast to int64 in a kernel. On a literal, this avoids compiling a callee for that one value."""
as_unsigned = cast("Callable[[Any], int]", np.uint64)
"""Cast to uint64 in a kernel. Numba omits the negative-index check for an unsigned index."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and cache its machine code on disk.

    The function releases the GIL, cannot allocate and has no bounds checks.
    """
    dispatcher = njit(fastmath=False, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # No cache directory is writable.
        dispatcher._cache = KernelCache(dispatcher)
    return cast("F", dispatcher)


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, and inline it into each caller."""
    return _compile_callee(function, fastmath=False, forceinline=True)


def inline_fastmath[F: Callable[..., Any]](function: F) -> F:
    """Compile like `inline`, and let LLVM reassociate sums so that it can vectorize them.

    NaN and infinity keep their IEEE 754 semantics.
    """
    return _compile_callee(function, fastmath={"reassoc", "contract"}, forceinline=True)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """Compile a large or rarely executed function that only kernels call, without inlining."""
    return _compile_callee(function, fastmath=False)


def _compile_callee[F: Callable[..., Any]](function: F, **options: Any) -> F:
    return cast("F", njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function))


class _FirstCompileListener(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._has_fired = False

    def on_start(self, _: Any) -> None:
        if not self._has_fired:
            self._has_fired = True
            self._callback()

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def notify_on_compile(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` once, when the first compilation in the block starts.

    Loading a kernel from the cache does not count as a compilation.
    """
    with event.install_listener("numba:compile", _FirstCompileListener(callback)):
        yield
