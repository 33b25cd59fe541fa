"""`nervura parse`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nervura.cli.terminal import print_diagnostics, print_line, show_progress
from nervura.diagnostics import Diagnostic
from nervura.errors import NervuraError, collect_diagnostics

if TYPE_CHECKING:
    from nervura.syntactic.grammar import Grammar

_EDIT_TEMPLATES = {
    "insert": 'insert "{new}" before position {position}',
    "delete": 'delete "{old}" at position {position}',
    "substitute": 'substitute "{new}" for "{old}" at position {position}',
}


def run_parse(
    grammar_path: Annotated[
        str, typer.Argument(metavar="GRAMMAR", help='A file in NLTK\'s notation, or "chromosome".')
    ],
    strings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STRING]...", help="By default, each line of standard input."),
    ] = None,
) -> None:
    """Print each string's most probable parse tree, or its minimum-cost correction."""
    grammar = _load_grammar(grammar_path)
    for string in strings or filter(None, map(str.strip, _read_input_lines())):
        with show_progress():
            tree = grammar.parse(string)
            correction = None if tree else grammar.correct(string)
        if correction is None:
            print_line(str(tree))
            continue
        print_line(
            f'"{string}" is not in the language. The nearest string is "{correction.string}":',
            "yellow",
        )
        for operation, index, old, new, _ in correction.edits:
            print_line(
                "  " + _EDIT_TEMPLATES[operation].format(old=old, new=new, position=index + 1)
            )
        print_line(str(correction.tree))


def _read_input_lines() -> Iterable[str]:
    """Read a redirected file with encoding detection, and a pipe or terminal line by line."""
    from nervura.io.text import read_text

    return read_text("-").splitlines() if sys.stdin.seekable() else sys.stdin


def _load_grammar(path: str) -> Grammar:
    from nervura.io.text import read_text
    from nervura.syntactic.grammar import Grammar
    from nervura.syntactic.notation import MAX_GRAMMAR_LENGTH

    if path == "chromosome" and not Path(path).exists():
        from nervura.syntactic.chromosomes import CLASSIC

        return Grammar.from_text(CLASSIC)
    with collect_diagnostics(diagnostics := list[Diagnostic]()):
        grammar = Grammar.from_text(read_text(path, MAX_GRAMMAR_LENGTH + 1))
    if diagnostics and not grammar.terminals:
        raise NervuraError(diagnostics[0])
    print_diagnostics(diagnostics)
    return grammar
