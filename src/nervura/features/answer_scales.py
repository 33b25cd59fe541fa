"""The ordered answer scales of English and Portuguese questionnaires."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence

# The negative and positive answers, and the patterns of their strong and weak forms.
_BIPOLAR_SCALES: tuple[tuple[str, list[str], str], ...] = (
    ("disagree/agree", ["strongly {}"], "somewhat {}"),
    ("disapprove/approve", ["strongly {}"], "somewhat {}"),
    ("oppose/support", ["strongly {}"], "somewhat {}"),
    ("oppose/favor", ["strongly {}"], "somewhat {}"),
    ("discordo/concordo", ["{} totalmente", "{} muito"], "{} parcialmente"),
    *(
        (pair, ["very {}", "extremely {}", "completely {}"], "somewhat {}")
        for pair in (
            *("dissatisfied/satisfied", "unlikely/likely", "unimportant/important", "bad/good"),
            *("unhappy/happy", "difficult/easy", "negative/positive", "unfavorable/favorable"),
            *("uncomfortable/comfortable", "unfamiliar/familiar", "ineffective/effective"),
        )
    ),
    *(
        (pair, ["muito {}", "extremamente {}", "totalmente {}"], "parcialmente {}")
        for pair in (
            *("insatisfeito/satisfeito", "improvável/provável", "difícil/fácil", "infeliz/feliz"),
            "negativo/positivo",
        )
    ),
)
# An adjective fills each of the patterns of its language.
_UNIPOLAR_SCALES = (
    (
        "important satisfied likely useful helpful interested concerned confident familiar",
        "not at all {}, slightly {}, moderately {}, very {}, extremely {}",
        "not at all {}, not very {}, somewhat {}, very {}, extremely {}",
        "not at all {}, not very {}, somewhat {}, very {}",
        "not at all {}, slightly {}, moderately {}, {}, very {}",
        "not at all {}, slightly {}, {}, very {}, extremely {}",
    ),
    (
        "importante satisfeito provável útil interessado",
        "nada {}, pouco {}, moderadamente {}, muito {}, extremamente {}",
        "nada {}, pouco {}, moderadamente {}, {}, muito {}",
        "nada {}, pouco {}, neutro, {}, muito {}",
        "nada {}, pouco {}, {}, muito {}, extremamente {}",
    ),
)
_OTHER_SCALES = (
    "never, rarely, sometimes, often, always",
    "never, rarely, sometimes, often, very often",
    "never, rarely, sometimes, usually, always",
    "never, rarely, sometimes, very often, always",
    "never, sometimes, about half the time, usually, always",
    "never, almost never, sometimes, almost always, always",
    "never, rarely, occasionally, often, always",
    "never, almost never, rarely, occasionally, sometimes, often, very often, usually, "
    "almost always, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    "poor, fair, good, very good, excellent",
    "very poor, poor, fair, good, very good, excellent",
    "very poor, poor, fair, good, excellent",
    "very poor, poor, average, good, very good, excellent",
    "very poor, poor, average, good, excellent",
    "very poor, poor, neutral, good, very good, excellent",
    "terrible, poor, fair, average, good, very good, excellent",
    "very bad, bad, fair, good, very good",
    "poor, below average, average, above average, excellent",
    "very low, low, medium, high, very high",
    "none, very low, low, moderate, high, very high",
    "none, mild, moderate, severe, very severe",
    "not at all, slightly, moderately, very, extremely",
    "not at all, a little, somewhat, moderately, quite a bit, a lot, very much, extremely",
    "much worse, worse, about the same, better, much better",
    "much worse, somewhat worse, about the same, somewhat better, much better",
    "definitely not, probably not, neutral, probably, definitely",
    "nunca, raramente, às vezes, frequentemente, sempre",
    "nunca, raramente, às vezes, quase sempre, sempre",
    "nunca, quase nunca, às vezes, quase sempre, sempre",
    "nunca, raramente, ocasionalmente, frequentemente, muito frequentemente, sempre",
    "nunca, quase nunca, raramente, ocasionalmente, às vezes, frequentemente, "
    "muito frequentemente, quase sempre, sempre",
    "péssimo, ruim, regular, bom, ótimo, excelente",
    "péssimo, ruim, regular, bom, excelente",
    "muito ruim, ruim, regular, bom, muito bom, excelente",
    "péssimo, muito ruim, ruim, regular, bom, muito bom, ótimo, excelente",
    "muito baixo, baixo, médio, alto, muito alto",
    "nenhum, muito baixo, baixo, moderado, alto, muito alto",
    "nada, muito pouco, pouco, mais ou menos, bastante, muito, extremamente",
    "muito pior, pior, igual, melhor, muito melhor",
)
# Each pattern is replaced in order, in text without accents or punctuation.
_SYNONYMS = {
    r"^[0-9]+ (?=[a-z])| [0-9]+$": "",
    r"^(neither .* nor .*|neither|undecided|indifferent|maybe|neutr[oa]|indiferente|indecis[oa]"
    r"|(nem|nao) .* nem .*)$": "neutral",
    r"^(dont know|do not know|not sure|unsure|no opinion|no answer|not applicable|refused"
    r"|prefer not to \w+|nao sei( \w+)?|nao sabe|nao se aplica|sem opiniao|prefiro nao \w+)$": "",
    r"\b(totally|completely|entirely|fully)\b": "strongly",
    r"\b(slightly|partially|partly|mildly|fairly|tend to)\b": "somewhat",
    r"\b(completamente|plenamente|fortemente)\b": "totalmente",
    r"\b(em parte|um pouco)\b": "parcialmente",
    r"^not (so|too)\b": "not very",
    r"^not (\w+)( at all)?$": r"not at all \1",
    r"\bunsatisfied\b": "dissatisfied",
    r"favour": "favor",
    r"^seldom$": "rarely",
    r"\bfrequently\b": "often",
    r"^most of the time$": "usually",
    r"^algumas vezes$": "as vezes",
    r"^muitas vezes$": "frequentemente",
    r"\bboa\b": "bom",
    r"\b(mau|ma)\b": "ruim",
    r"^razoavel$": "regular",
    r"(?<=\w{3})a\b": "o",  # Portuguese feminine forms.
}
_MIN_OBSERVED_LEVELS = 3  # Two levels are encoded alike in any order.
_MAX_OBSERVED_LEVELS = 20


def normalize_answer(answer: str) -> str:
    """Return a key that is equal for synonymous answers, and empty for one such as "Don't know".

    >>> normalize_answer("5 - Agree totally") == normalize_answer("Strongly agree")
    True
    """
    text = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", answer).lower())
    text = " ".join(re.findall(r"\w+", text)) or "?"
    for pattern, replacement in _SYNONYMS.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(sorted(text.split()))


def find_answer_scale(answers: Sequence[str]) -> tuple[str, ...] | None:
    """Return the levels, lowest first, of the shortest known scale that has all of `answers`.

    A level that occurs in `answers` has the spelling of its first occurrence.

    >>> find_answer_scale(["Often", "Never", "Always"])
    ('Never', 'rarely', 'sometimes', 'Often', 'Always')
    """
    if not _MIN_OBSERVED_LEVELS <= len(answers) <= _MAX_OBSERVED_LEVELS:
        return None
    spellings = {normalize_answer(answer): answer for answer in reversed(answers)}
    spellings.pop("", None)
    if len(spellings) >= _MIN_OBSERVED_LEVELS:
        for scale in _index_scales():
            if spellings.keys() <= scale.keys():
                return tuple(spellings.get(key, level) for key, level in scale.items())
    return None


@functools.cache
def _index_scales() -> list[dict[str, str]]:
    """Return each scale as a dict from normalized level to level, shortest scales first."""
    normalize = functools.cache(normalize_answer)
    scales = ({normalize(level): level for level in scale} for scale in _generate_scales())
    return sorted(scales, key=len)


def _generate_scales() -> Iterator[list[str]]:
    for pair, strong_forms, weak in _BIPOLAR_SCALES:
        negative, positive = pair.split("/")
        for strong in strong_forms:
            for forms in [strong, "{}"], [strong, weak], [strong, "{}", weak]:
                for middle in [], ["neutral"]:
                    lower_half = [form.format(negative) for form in forms]
                    yield [*lower_half, *middle, *(form.format(positive) for form in forms[::-1])]
    for adjectives, *patterns in _UNIPOLAR_SCALES:
        for pattern in patterns:
            yield from (pattern.replace("{}", word).split(", ") for word in adjectives.split())
    yield from (scale.split(", ") for scale in _OTHER_SCALES)
