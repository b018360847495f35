"""What is reviewed: one explanation of one post, whichever methods gave it."""

import hashlib
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from explorer.core.grounding import letters
from explorer.core.records import Prediction, Span

# A sheet's cells may be cut or re-spaced on their way, so an item is known by the first letters of each.
IDENTIFYING_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    spans: tuple[Span, ...]
    unmatched: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()

    @property
    def explanation(self) -> str:
        return "\n".join([*(self.text[span.start : span.end] for span in self.spans), *self.unmatched])

    @property
    def key(self) -> str:
        return item_key(self.text, self.explanation)


@dataclass(frozen=True, slots=True)
class Correction:
    """The assessor's own answer for the whole post. It is positive if it has evidence."""

    spans: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Verdict:
    item: str
    assessor: str
    relevant: bool
    note: str = ""
    seconds: float | None = None
    correction: Correction | None = None


def item_key(post: str, explanation: str) -> str:
    folded = (letters(text.replace("\r\n", "\n")[:IDENTIFYING_CHARACTERS])[0] for text in (post, explanation))
    return hashlib.sha256("\n".join(folded).encode()).hexdigest()[:16]


def draw_sample(predictions: Iterable[Prediction], size: int, seed: int) -> Sequence[Item]:
    """A seeded sample that does not depend on the order of the posts. An explanation that several methods share is
    judged once, and counts for each."""
    items: dict[tuple[str, str], Item] = {}
    for prediction in predictions:
        if prediction.label == "positive" and (prediction.spans or prediction.unmatched):
            item = Item(prediction.text, prediction.spans, prediction.unmatched)
            item = items.get((item.text, item.explanation), item)
            items[item.text, item.explanation] = replace(
                item, methods=tuple(sorted({*item.methods, prediction.method}))
            )
    return random.Random(seed).sample([items[key] for key in sorted(items)], min(size, len(items)))
