import pytest

from nervura.applications.speech import lexicon


@pytest.mark.parametrize(
    ("entry", "labels", "expected"),
    [
        ("chasse S a s", set(), ("S", "a", "s")),
        ("chasse S a", {"s", "S", "a"}, ("S", "a")),
        ("chasse SH AA1 S", {"sh", "aa", "s"}, ("sh", "aa", "s")),
    ],
)
def test_letter_case_is_kept_only_where_it_distinguishes_phones(tmp_path, entry, labels, expected):
    (tmp_path / "dictionary").write_text(entry)
    pronunciations, _ = lexicon.load_pronunciations(tmp_path / "dictionary", labels)
    assert pronunciations == {"chasse": [expected]}


def test_a_possessive_ending_follows_the_last_phone():
    pronunciations = {"cat": [("t",)], "dog": [("g",)], "fox": [("s",)]}
    lexicon.add_possessives(pronunciations, ["cat's", "dog's", "fox's", "emu's"])
    assert list(map(pronunciations.get, ["cat's", "dog's", "fox's", "emu's"])) == [
        [("t", "s")],
        [("g", "z")],
        [("s", "ih", "z")],
        None,
    ]


def test_the_default_vocabulary_has_over_30000_words_and_those_of_the_text():
    pronunciations, _ = lexicon.load_pronunciations(None, set())
    phones = {phone for variants in pronunciations.values() for phone in variants[0]}
    states = lexicon.assign_states(phones)
    decoder = lexicon.build_word_decoder(
        states, pronunciations, "Whittemore left.", is_english=True
    )
    assert len(decoder.tokens) > 30_000
    assert {"whittemore", "umbrella"} <= set(decoder.tokens)
