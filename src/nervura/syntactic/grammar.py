"""Context-free grammars, with or without rule probabilities."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.kernels.arrays import Floats
from nervura.kernels.threads import map_parallel
from nervura.syntactic.backtracking import TreeBuilder
from nervura.syntactic.binarization import BinaryGrammar
from nervura.syntactic.chart import ChartParser
from nervura.syntactic.error_correction import Correction, EditCost, ErrorCorrectingParser
from nervura.syntactic.inside_outside import compute_expected_counts
from nervura.syntactic.notation import PROBABILITY_TOLERANCE, Rule, format_rules, parse_rules
from nervura.syntactic.parse_counting import count_parse_trees
from nervura.syntactic.sampling import StringSampler
from nervura.syntactic.semirings import INSIDE, VITERBI
from nervura.syntactic.tokenization import String, Tokenizer
from nervura.syntactic.trees import Tree
from nervura.training.constraints import Integer, Real, check_parameter

UNDEFINED_SYMBOL = DiagnosticCode(
    "undefined-symbol", "Line {line}: {symbol} has no rules. If it is a terminal, write '{symbol}'."
)


@dataclass(frozen=True, repr=False)
class Grammar:
    """An immutable context-free grammar. Unit rules, empty rules and cycles are allowed.

    Create one with `Grammar.from_text`. If the rules have no probabilities, the rules of each
    nonterminal are equally probable.

    The methods accept a string as a sequence of terminals or as text. Text is split into characters
    if every terminal is one character, and otherwise at whitespace. A string may have up to 2,000
    symbols, or fewer if the grammar is large.

    Parameters
    ----------
    rules : tuple of Rule
        The productions, as `(left, right, probability)` tuples.
    start : str
        The start symbol.

    References
    ----------
    A. V. Aho and T. G. Peterson, "A minimum distance error-correcting parser for context-free
    languages", SIAM Journal on Computing 1(4), 1972.

    K. Lari and S. J. Young, "The estimation of stochastic context-free grammars using the
    inside-outside algorithm", Computer Speech and Language 4(1), 1990.

    J. Goodman, "Semiring parsing", Computational Linguistics 25(4), 1999.

    Examples
    --------
    >>> grammar = Grammar.from_text("S -> 'a' S 'b' | 'a' 'b'")
    >>> grammar.parse("aabb")
    (S a (S a b) b)
    >>> grammar.accepts("aab"), grammar.correct("aab").distance
    (False, 1.0)
    """

    rules: tuple[Rule, ...]
    start: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", tuple(Rule(*rule) for rule in self.rules))
        constraint = Real(0, 1 + PROBABILITY_TOLERANCE) | None
        for left, _, probability in self.rules:
            check_parameter(f"The probability of a rule for {left}", probability, constraint)
        self._binary_grammar  # noqa: B018 (binarize now, to reject an oversized grammar early)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Parse a grammar in NLTK's notation.

        Parameters
        ----------
        text : str
            Lines such as `S -> NP VP [0.9] | 'word' [0.1]`. Terminals are quoted, and `#` starts a
            comment. The start symbol is the first rule's, unless a `%start` line names another.

        Returns
        -------
        Grammar
            The grammar.

        Warns
        -----
        NervuraWarning
            For each of the first five nonterminals that have no rules.
        """
        rules, start, undefined_symbols = parse_rules(text)
        for symbol, line_number in list(undefined_symbols.items())[:5]:
            warn(UNDEFINED_SYMBOL(line=line_number, symbol=symbol))
        return cls(tuple(rules), start)

    def to_text(self) -> str:
        """Format the grammar in NLTK's notation.

        Returns
        -------
        str
            Text that `from_text` parses to an equal grammar.
        """
        return format_rules(self.rules, self.start)

    __str__ = to_text

    def __repr__(self) -> str:
        return f"Grammar.from_text({self.to_text()!r})"

    @property
    def terminals(self) -> list[str]:
        """The terminals, in order of first occurrence."""
        return list(self._binary_grammar.terminals)

    @cached_property
    def _binary_grammar(self) -> BinaryGrammar:
        return BinaryGrammar(self.rules, self.start)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._binary_grammar.terminals)

    @cached_property
    def _rule_probabilities(self) -> Floats:
        rule_counts = Counter(rule.left for rule in self.rules)
        return np.array([1 / rule_counts[left] if p is None else p for left, _, p in self.rules])

    def _create_probabilistic_parser(self, semiring: int) -> ChartParser:
        with np.errstate(divide="ignore"):
            return ChartParser(self._binary_grammar, semiring, np.log(self._rule_probabilities))

    @cached_property
    def _viterbi_parser(self) -> ChartParser:
        return self._create_probabilistic_parser(VITERBI)

    @cached_property
    def _inside_parser(self) -> ChartParser:
        return self._create_probabilistic_parser(INSIDE)

    @cached_property
    def _unweighted_parser(self) -> ChartParser:
        return ChartParser(self._binary_grammar, VITERBI, np.zeros(len(self.rules)))

    @cached_property
    def _correcting_parser(self) -> ErrorCorrectingParser:
        return ErrorCorrectingParser(self._binary_grammar)

    def accepts(self, string: String) -> bool:
        """Test whether a string is in the language.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.

        Returns
        -------
        bool
            True if the start symbol derives `string`. Rule probabilities are ignored.
        """
        chart = self._unweighted_parser.parse_tokens(self._tokenizer.split_string(string))
        return bool(chart[0, 0, -1] > -np.inf)

    def parse(self, string: String) -> Tree | None:
        """Find the most probable parse tree of a string.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.

        Returns
        -------
        Tree or None
            The Viterbi parse, or None if `string` has probability 0.
        """
        tokens, parser = self._tokenizer.split_string(string), self._viterbi_parser
        chart, lexical_values = parser.parse_tokens(tokens), parser.compute_lexical_values(tokens)
        if chart[0, 0, -1] == -np.inf:
            return None
        builder = TreeBuilder(
            parser,
            chart,
            lambda symbol, i, j: float(lexical_values[symbol, i]) if j == i + 1 else -np.inf,
            lambda symbol, i, j: tokens[i],
        )
        return builder.build_tree(0, len(tokens))

    def log_probability(self, string: String, *, closed: bool = False) -> float:
        """Compute the log-probability of a string, summed over its parse trees.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.
        closed : bool, default=False
            Whether to sum over all rotations of `string` too.

        Returns
        -------
        float
            The natural logarithm of the probability; `-inf` if the probability is 0.
        """
        tokens = self._tokenizer.split_string(string)
        chart = self._inside_parser.parse_tokens(
            tokens + tokens[:-1] if closed else tokens, max_width=len(tokens)
        )
        return float(special.logsumexp(np.diagonal(chart[0], len(tokens))))

    def count_parses(self, string: String) -> int | float:
        """Count the parse trees of a string.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.

        Returns
        -------
        int or float
            The exact count, or `math.inf` if a derivation of `string` can contain a cycle.
        """
        tokens = self._tokenizer.split_string(string)
        return count_parse_trees(self._binary_grammar, len(self.rules), tokens)

    def correct(
        self,
        string: String,
        *,
        substitution: EditCost = 1,
        insertion: EditCost = 1,
        deletion: EditCost = 1,
    ) -> Correction:
        """Find the string of the language with the minimum edit distance from a string.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.
        substitution : float or dict, default=1
            Cost of a substitution. A dict maps `(old, new)` pairs to costs; other pairs cost 1.
        insertion : float or dict, default=1
            Cost of an insertion. A dict maps terminals to costs; other terminals cost 1.
        deletion : float or dict, default=1
            Cost of a deletion. A dict maps tokens to costs; other tokens cost 1.

        Returns
        -------
        Correction
            The nearest string, its distance, the edits and a parse tree.
        """
        costs = substitution, insertion, deletion
        if costs == (1, 1, 1):
            parser = self._correcting_parser
        else:
            parser = ErrorCorrectingParser(self._binary_grammar, *costs)
        tree, edits = parser.correct_tokens(self._tokenizer.split_string(string))
        tokens = tree.leaves()
        corrected = self._tokenizer.join_tokens(tokens) if isinstance(string, str) else tokens
        return Correction(corrected, math.fsum(edit.cost for edit in edits), edits, tree)

    def distance(self, string: String, *, closed: bool = False) -> float:
        """Compute the edit distance from a string to the language.

        Parameters
        ----------
        string : str or sequence of str
            Text, or a sequence of terminals.
        closed : bool, default=False
            Whether to minimize over all rotations of `string`.

        Returns
        -------
        float
            The minimum number of substitutions, insertions and deletions.
        """
        tokens = self._tokenizer.split_string(string)
        return self._correcting_parser.compute_distance(tokens, closed)

    def sample(
        self, n_strings: int | None = None, *, max_length: int = 1000, random_state: Any = None
    ) -> Any:
        """Generate random strings according to the rule probabilities.

        Parameters
        ----------
        n_strings : int, default=None
            Number of strings. None returns one string instead of a list.
        max_length : int, default=1000
            Maximum number of terminals in a string. Longer strings are rejected and resampled.
        random_state : int, RandomState instance or None, default=None
            Seed or generator for the choice of rules.

        Returns
        -------
        str or list of str
            One string, or a list of `n_strings` strings.
        """
        # Importing scikit-learn at module level would double the run time of `nervura parse`.
        from sklearn.utils import check_random_state

        check_parameter("n_strings", n_strings, Integer(0) | None)
        check_parameter("max_length", max_length, Integer(0))
        seed = int(check_random_state(random_state).randint(2**31 - 1))
        sampler = StringSampler(self.rules, self._rule_probabilities, self.start, seed)
        strings = [
            self._tokenizer.join_tokens(sampler.sample_tokens(max_length))
            for _ in range(1 if n_strings is None else n_strings)
        ]
        return strings[0] if n_strings is None else strings

    def learn(
        self,
        strings: Iterable[String],
        *,
        n_epochs: int = 50,
        tolerance: float = 1e-6,
        n_jobs: int | None = -1,
    ) -> Self:
        """Estimate the rule probabilities with the inside-outside algorithm.

        Parameters
        ----------
        strings : iterable of str or of sequence of str
            Training strings. Each must be in the language.
        n_epochs : int, default=50
            Maximum number of iterations.
        tolerance : float, default=1e-6
            Iteration stops when the mean log-probability increases by less than this.
        n_jobs : int or None, default=-1
            Number of threads. -1 uses all cores.

        Returns
        -------
        Grammar
            A new grammar with the same rules and the estimated probabilities.
        """
        string_counts = Counter(tuple(self._tokenizer.split_string(string)) for string in strings)
        if not string_counts:
            raise NervuraError("strings is empty. Pass at least one training string.")
        unique_strings, frequencies = list(string_counts), np.array(list(string_counts.values()))
        grammar, previous_score = self, -math.inf
        for _ in range(n_epochs):
            log_probabilities, rule_counts = grammar._run_expectation_step(unique_strings, n_jobs)
            grammar = grammar._run_maximization_step(frequencies @ rule_counts)
            score = float(np.average(log_probabilities, weights=frequencies))
            if score - previous_score < tolerance:
                break
            previous_score = score
        return grammar

    def _run_expectation_step(
        self, strings: Sequence[Sequence[str]], n_jobs: int | None
    ) -> tuple[Floats, Floats]:
        """Return the log-probabilities, and the expected counts as `(n_strings, n_rules)`."""
        parser, n_rules = self._inside_parser, len(self.rules)
        results = map_parallel(
            lambda tokens: compute_expected_counts(parser, tokens, n_rules), strings, n_jobs
        )
        log_probabilities, rule_counts = map(np.array, zip(*results, strict=True))
        if log_probabilities.min() == -np.inf:
            text = self._tokenizer.join_tokens(strings[int(log_probabilities.argmin())])
            raise NervuraError(
                f'The training string "{text[:60]}" is not in the language. Remove it, or replace '
                "it with the result of Grammar.correct."
            )
        return log_probabilities, rule_counts

    def _run_maximization_step(self, rule_counts: Floats) -> Self:
        """Normalize `rule_counts` per nonterminal. An unused one keeps its probabilities."""
        left_indices = np.unique([rule.left for rule in self.rules], return_inverse=True)[1]
        totals = np.bincount(left_indices, rule_counts)[left_indices]
        probabilities = self._rule_probabilities.copy()
        np.divide(rule_counts, totals, out=probabilities, where=totals > 0)
        rules = (
            rule._replace(probability=probability)
            for rule, probability in zip(self.rules, probabilities.tolist(), strict=True)
        )
        return type(self)(tuple(rules), self.start)
