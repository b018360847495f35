"""Cut a post into pieces for display, so that overlapping spans never drop or repeat a character."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from explorer.core.records import Span


@dataclass(frozen=True, slots=True)
class Piece:
    """`spans` cover the piece; `ending` are those of them that end with it."""

    text: str
    spans: tuple[Span, ...]
    ending: tuple[Span, ...]


def pieces(text: str, spans: Sequence[Span]) -> list[Piece]:
    edges = sorted({0, len(text), *(span.start for span in spans), *(span.end for span in spans)})
    waiting = sorted(spans, key=lambda span: span.start, reverse=True)
    covering: list[Span] = []
    result = []
    for start, end in pairwise(edges):
        covering = [span for span in covering if span.end > start]
        while waiting and waiting[-1].start <= start:
            covering.append(waiting.pop())
        result.append(Piece(text[start:end], tuple(covering), tuple(span for span in covering if span.end == end)))
    return result
