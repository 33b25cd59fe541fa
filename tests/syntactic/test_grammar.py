import functools
import itertools
import math
import random
from collections import defaultdict

import nltk
import numpy as np
import pytest

from nervura import Grammar, NervuraError
from nervura.syntactic.chromosomes import CLASSIC
from nervura.syntactic.inside_outside import compute_expected_counts

STRINGS = ["".join(chars) for n in range(5) for chars in itertools.product("ab", repeat=n)]
MAX_VALUE = 10**30


def make_random_grammar(seed, rule_lengths=(0, 1, 1, 2, 2, 3, 4)):
    rng, lines = random.Random(seed), []
    for left in "SAB":
        expansions = {
            " ".join(rng.choices(["S", "A", "B", "'a'", "'b'"], k=rng.choice(rule_lengths)))
            for _ in range(3)
        }
        expansions = sorted(expansions | {rng.choice(["'a'", "'b'"])})
        weights = [rng.uniform(0.2, 1) for _ in expansions]
        alternatives = [
            f"{expansion} [{weight / sum(weights)}]"
            for expansion, weight in zip(expansions, weights, strict=True)
        ]
        lines.append(f"{left} -> {' | '.join(alternatives)}")
    return Grammar.from_text("\n".join(lines))


def enumerate_language(grammar, get_weight, max_depth, max_length=4, combine=sum):
    """Map each string to the combined weight of its trees of at most `max_depth` levels."""
    values = defaultdict(dict, {"'a": {"a": 1}, "'b": {"b": 1}})
    for _ in range(max_depth):
        derivations = defaultdict(lambda: defaultdict(list))
        for rule in grammar.rules:
            prefixes = [("", get_weight(rule))]
            for symbol in rule.right:
                prefixes = [
                    (prefix + suffix, prefix_value * suffix_value)
                    for prefix, prefix_value in prefixes
                    for suffix, suffix_value in values[symbol].items()
                    if len(prefix + suffix) <= max_length
                ]
            for string, value in prefixes:
                derivations[rule.left][string].append(value)
        for left, strings in derivations.items():
            values[left] = {
                string: min(combine(terms), MAX_VALUE) for string, terms in strings.items()
            }
    return values["S"]


def compute_tree_probability(tree, grammar):
    probabilities = {(rule.left, rule.right): rule.probability for rule in grammar.rules}
    return math.prod(
        probabilities[
            node.label, tuple(f"'{c}" if isinstance(c, str) else c.label for c in node.children)
        ]
        for _, node in tree.walk()
        if not isinstance(node, str)
    )


@pytest.mark.parametrize("seed", range(25))
def test_random_grammars_match_brute_force(seed):
    grammar = make_random_grammar(seed)
    inside = enumerate_language(grammar, lambda rule: rule.probability, 80)
    viterbi = enumerate_language(grammar, lambda rule: rule.probability, 20, combine=max)
    counts, deeper_counts = (enumerate_language(grammar, lambda rule: 1, n) for n in (20, 26))
    assert Grammar.from_text(grammar.to_text()) == grammar
    for string in STRINGS:
        assert grammar.accepts(string) == (string in inside)
        probability = math.exp(grammar.log_probability(string))
        assert probability == pytest.approx(inside.get(string, 0), rel=1e-6)
        is_finite = counts.get(string) == deeper_counts.get(string) != MAX_VALUE
        assert grammar.count_parses(string) == (counts.get(string, 0) if is_finite else math.inf)
        if tree := grammar.parse(string):
            assert "".join(tree.leaves()) == string
            assert compute_tree_probability(tree, grammar) == pytest.approx(viterbi[string])
        assert (tree is not None) == (string in inside)


@pytest.mark.parametrize("seed", range(10))
def test_random_grammars_match_nltk(seed):
    grammar = make_random_grammar(seed, rule_lengths=(2, 2, 3))
    nltk_grammar = nltk.PCFG.fromstring(grammar.to_text())
    for string in (
        string for string in STRINGS if string and set(string) <= set(grammar.terminals)
    ):
        nltk_trees = list(nltk.ChartParser(nltk_grammar).parse(list(string)))
        assert grammar.count_parses(string) == len(nltk_trees)
        for expected in nltk.ViterbiParser(nltk_grammar).parse(list(string)):
            tree = grammar.parse(string)
            assert compute_tree_probability(tree, grammar) == pytest.approx(expected.prob())
            assert nltk.Tree.fromstring(str(tree)) in nltk_trees


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("costs", [(1, 1, 1), (3, 1.25, 0.75)], ids=str)
def test_corrections_match_brute_force_edit_distance(seed, costs):
    grammar, (substitution, insertion, deletion) = make_random_grammar(seed), costs
    language = enumerate_language(grammar, lambda rule: 1, 8, max_length=6, combine=max)

    @functools.cache
    def compute_edit_distance(old, new):
        if not (old and new):
            return len(old) * deletion + len(new) * insertion
        return min(
            compute_edit_distance(old[1:], new[1:]) + substitution * (old[0] != new[0]),
            compute_edit_distance(old[1:], new) + deletion,
            compute_edit_distance(old, new[1:]) + insertion,
        )

    for string in [*STRINGS[:15], "x", "axb"]:
        correction = grammar.correct(
            string, substitution=substitution, insertion=insertion, deletion=deletion
        )
        assert correction.distance == min(
            compute_edit_distance(string, other) for other in language
        )
        edited = list(string)
        for kind, position, _, new, _ in reversed(correction.edits):
            edited[position : position + (kind != "insert")] = [new] * (kind != "delete")
        assert "".join(edited) == correction.string
        assert grammar.accepts(correction.string)


def test_correct_uses_per_terminal_costs():
    correction = Grammar.from_text("S -> 'a' | 'b'").correct("x", substitution={("x", "b"): 0.25})
    assert correction.edits == [("substitute", 0, "x", "b", 0.25)]


@pytest.mark.parametrize("seed", range(5))
def test_best_rotation_minimizes_edit_distance(seed):
    grammar = Grammar.from_text("S -> 'a' S 'b' 'c' | 'x'")
    tokens = random.Random(seed).choices("abcx", k=7)
    distances = [grammar.distance(tokens[i:] + tokens[:i]) for i in range(len(tokens))]
    assert len(set(distances)) > 1
    assert grammar._correcting_parser.find_best_rotation(tokens) == np.argmin(distances)


@pytest.mark.parametrize("seed", range(15))
def test_expected_counts_equal_gradient_of_log_probability(seed):
    grammar = make_random_grammar(seed)
    for string in filter(grammar.accepts, STRINGS[::5]):
        log_probability, counts = compute_expected_counts(
            grammar._inside_parser, list(string), len(grammar.rules)
        )
        for i, rule in enumerate(grammar.rules):
            perturbed_rule = rule._replace(probability=rule.probability * math.exp(-1e-7))
            perturbed = Grammar((*grammar.rules[:i], perturbed_rule, *grammar.rules[i + 1 :]), "S")
            derivative = (log_probability - perturbed.log_probability(string)) / 1e-7
            assert derivative == pytest.approx(counts[i], abs=1e-4)


def test_learn_recovers_probabilities_from_sampled_strings():
    generator = Grammar.from_text(
        "S -> 'a' S 'b' [0.5] | A [0.5]\nA -> 'a' A [0.2] | 'c' [0.7] | [0.1]"
    )
    strings = generator.sample(4000, random_state=0)
    learned = Grammar.from_text("S -> 'a' S 'b' | A\nA -> 'a' A | 'c' |").learn(strings)
    probabilities = [rule.probability for rule in learned.rules]
    assert probabilities == pytest.approx([0.5, 0.5, 0.2, 0.7, 0.1], abs=0.02)


def test_learn_rejects_string_outside_language():
    with pytest.raises(NervuraError, match='"bb" is not in the language'):
        Grammar.from_text("S -> 'a' S 'b' |").learn(["ab", "bb"])


def test_classic_chromosome_has_one_parse():
    assert Grammar.from_text(CLASSIC).count_parses("cbbbabbbbdbbbbabbbcbbbabbbbdbbbbabbb") == 1


@pytest.mark.parametrize("n_segment_pairs", range(4))
def test_classic_language_size_matches_binomial_formula(n_segment_pairs):
    strings = {
        "".join(corner + "b" * positions.count(i) for i, corner in enumerate("cadacada"))
        for positions in itertools.combinations_with_replacement(range(8), 2 * n_segment_pairs)
    }
    assert sum(map(Grammar.from_text(CLASSIC).accepts, strings)) == math.comb(
        n_segment_pairs + 3, 3
    )


def test_parse_count_is_exact_beyond_float_precision():
    catalan_number = math.comb(120, 60) // 61
    assert Grammar.from_text("S -> S S | 'a'").count_parses("a" * 61) == catalan_number


def test_long_string_causes_no_underflow_or_recursion_error():
    grammar = Grammar.from_text("S -> 'a' S [0.01] | 'a' [0.99]")
    expected = 1499 * math.log(0.01) + math.log(0.99)
    assert grammar.log_probability("a" * 1500) == pytest.approx(expected)
    assert str(grammar.parse("a" * 1500)) == "(S a " * 1499 + "(S a" + ")" * 1500


def test_string_and_grammar_size_limits_are_enforced():
    with pytest.raises(NervuraError, match="exceeds the limit of 2,000"):
        Grammar.from_text("S -> 'a' S | 'a'").correct("a" * 10**6)
    with pytest.raises(NervuraError, match="exceeds the limit of 5,000"):
        Grammar.from_text("S -> " + "'a' " * 6000)
