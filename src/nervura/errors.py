"""The exception and warning classes, and the delivery of diagnostics through them."""

import contextlib
import importlib
import os
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from nervura.diagnostics import Diagnostic, OptionFormatter

_PACKAGE_PREFIX = f"{Path(__file__).parent}{os.sep}"
_collected_diagnostics: ContextVar[list[Diagnostic]] = ContextVar("collected_diagnostics")


class _DiagnosticException(Exception):
    """An exception whose message is either plain text or a formatted `Diagnostic`."""

    def __init__(self, message: Diagnostic | str = "") -> None:
        super().__init__(str(message))
        self.diagnostic = message if isinstance(message, Diagnostic) else None

    def format(self, format_option: OptionFormatter) -> str:
        """Return the message as another front end, such as the command line, shows it.

        Parameters
        ----------
        format_option : callable
            Takes an option's Python name and its value, or None, and returns their text.

        Returns
        -------
        str
            The message.
        """
        return self.diagnostic.format(format_option) if self.diagnostic else str(self)


class NervuraError(_DiagnosticException, ValueError):
    """Raised for invalid input. The message names the cause and the remedy.

    Parameters
    ----------
    message : Diagnostic or str, default=""
        The cause and the remedy.

    Attributes
    ----------
    diagnostic : Diagnostic or None
        The error's `code`, `column`, `row`, `line`, `option` and `values`. None if the message is
        plain text.
    """


class NervuraWarning(_DiagnosticException, UserWarning):
    """Issued for an assumption about the input, or a problem that does not stop the computation.

    Parameters
    ----------
    message : Diagnostic or str, default=""
        The finding.

    Attributes
    ----------
    diagnostic : Diagnostic or None
        The warning's `code`, `column`, `row`, `line`, `option` and `values`. None if the message
        is plain text.
    """


def warn(*diagnostics: Diagnostic) -> None:
    """Issue a `NervuraWarning` for each diagnostic, unless `collect_diagnostics` is active."""
    if (collected := _collected_diagnostics.get(None)) is not None:
        collected.extend(diagnostics)
        return
    for diagnostic in diagnostics:
        warnings.warn(NervuraWarning(diagnostic), skip_file_prefixes=(_PACKAGE_PREFIX,))


@contextlib.contextmanager
def collect_diagnostics(diagnostics: list[Diagnostic]) -> Iterator[None]:
    """Make `warn` append to `diagnostics`. Unlike `catch_warnings`, it affects no other thread."""
    with _collected_diagnostics.set(diagnostics):
        yield


@contextlib.contextmanager
def transform_diagnostics(
    diagnostics: list[Diagnostic], transform: Callable[[Diagnostic], Diagnostic]
) -> Iterator[None]:
    """Apply `transform` to what the block appends to `diagnostics` or raises as a NervuraError."""
    start = len(diagnostics)
    try:
        yield
    except NervuraError as error:
        if error.diagnostic is None:
            raise
        raise NervuraError(transform(error.diagnostic)) from None
    diagnostics[start:] = map(transform, diagnostics[start:])


def renumber_rows(
    diagnostics: list[Diagnostic], get_row_number: Callable[[int], int]
) -> contextlib.AbstractContextManager[None]:
    """Convert the block's row numbers from those of a chunk or sample to the whole table's."""

    def renumber_row(diagnostic: Diagnostic) -> Diagnostic:
        row = diagnostic.row
        return diagnostic if row is None else replace(diagnostic, row=int(get_row_number(row)))

    return transform_diagnostics(diagnostics, renumber_row)


def renumber_selected_rows(
    diagnostics: list[Diagnostic], row_indices: Any
) -> contextlib.AbstractContextManager[None]:
    """Convert the block's row numbers from those of a selection, `row_indices`, to the input's."""
    return renumber_rows(diagnostics, lambda row: row_indices[row - 1] + 1)


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or raise an error that names the optional `extra` that provides it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise NervuraError(
            f"The module {module} is not installed. "
            f'In nervura\'s source directory, run: pip install ".[{extra}]"'
        ) from None
