import pytest

from nervura import Grammar, NervuraError, NervuraWarning


def test_notation_supports_comments_quotes_continuations_and_start_directive():
    text = "# Comment\r\n%start Top\nNP->'it' | \"cat's\" \\\n 'dog'  # More\nTop -> NP 'runs' '#'"
    grammar = Grammar.from_text(text)
    assert str(grammar.parse("cat's  dog runs #")) == "(Top (NP cat's dog) runs #)"
    assert grammar.correct(["it", "#"]).string == ["it", "runs", "#"]
    assert Grammar.from_text(grammar.to_text()) == grammar


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rules"),
        ("S -> 'a'\nS 'b'", "Line 2 must start"),
        ("S -> 'a'\n\nA -> 'b", "Line 3 has 'b where"),
        ("S -> A [1]\nA -> 'a'", "Line 2 has a rule with no"),
        ("S -> A [1]\nA -> 'a' [0.5] | 'b' [0.7]", r"Line 2: .* sum to 1.2"),
    ],
)
def test_invalid_text_raises_error_with_line_number(text, message):
    with pytest.raises(NervuraError, match=message):
        Grammar.from_text(text)


def test_undefined_symbol_warns_with_line_number():
    with pytest.warns(NervuraWarning, match="Line 1: b has no rules"):
        Grammar.from_text("S -> 'a' | b")


def test_decomposed_accents_match_composed_terminals():
    assert Grammar.from_text("S -> 'caf\u00e9' 'x'").accepts("cafe\u0301 x")
    assert Grammar.from_text("S -> '\u00e9' 'x'").accepts("e\u0301x")
