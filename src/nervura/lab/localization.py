"""Text in the lab's two languages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LocalizedText:
    """A string in English and in Brazilian Portuguese. The page selects which one to display."""

    en: str
    pt: str
