"""The study's text-to-text formats."""

import re
from collections.abc import Sequence

from explorer.core.normalise import plain_quotes
from explorer.methods.manifest import Prompting

MARKER = "explanation:"


def source(text: str, prompting: Prompting) -> str:
    return prompting.prefix + plain_quotes(text)


def explanations(quotes: Sequence[str]) -> str:
    """What the explainer of a two-step method writes."""
    return " ".join(f"{MARKER} {plain_quotes(quote)}" for quote in quotes)


def target(quotes: Sequence[str], prompting: Prompting) -> str:
    """What a one-step method writes."""
    return f"{prompting.positive} {explanations(quotes)}" if quotes else prompting.negative


def parse_explanations(output: str) -> list[str] | None:
    """Return the quotes, or None for output of any other form."""
    head, *quotes = (part.strip() for part in re.split(rf"(?:^|\s){MARKER}", output.strip()))
    return quotes if not head and quotes and all(quotes) else None


def parse_target(output: str, prompting: Prompting) -> list[str] | None:
    """Return the quotes, none for a negative, or None for output of any other form."""
    output = output.strip()
    if output == prompting.negative:
        return []
    if output.startswith(prompting.positive + " "):
        return parse_explanations(output.removeprefix(prompting.positive))
    return None
