"""Filter, sort and count a batch's results."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any

from explorer.core.symptoms import RISK
from explorer.data.results import Result
from explorer.workflows.person import counted

PAGE_SIZE = 25

SHOWING: dict[str, tuple[str, Callable[[Result], bool]]] = {
    "all": ("All posts", lambda result: True),
    "positive": ("Markers found", lambda result: result.lead.label == "positive"),
    "negative": ("No markers found", lambda result: result.lead.label == "negative"),
    "no_answer": ("No answer", lambda result: any(each.label == "no_answer" for each in result.predictions)),
    "disputed": ("Methods disagree", lambda result: result.disputed),
}
_LABEL_ORDER = {"positive": 0, "no_answer": 1, "negative": 2}
ORDERS: dict[str, tuple[str, Callable[[Result], Any]]] = {
    "risk": (
        "Possible suicidal thoughts first",
        lambda r: (not r.at_risk, _LABEL_ORDER[r.lead.label], -(r.lead.score or 0)),
    ),
    "score": ("Highest score", lambda r: (r.lead.score is None, -(r.lead.score or 0))),
    "low-score": ("Lowest score", lambda r: (r.lead.score is None, r.lead.score or 0)),
    "label": ("Label", lambda r: _LABEL_ORDER[r.lead.label]),
    "symptom": ("Most symptoms", lambda r: (-len(r.naming.symptoms), r.naming.symptoms)),
    "disputed": ("Disagreement first", lambda r: not r.disputed),
    "author": ("Author", lambda r: (r.post.author is None, (r.post.author or "").casefold())),
    "date": ("Newest first", lambda r: datetime.max - (r.post.date or datetime.min)),
    "file": ("As in the file", lambda r: r.number),
}


@dataclass(frozen=True, slots=True)
class Query:
    showing: str = "all"
    symptom: str = ""
    author: str = ""
    min_percent: int = 0
    order: str = "risk"


@dataclass(frozen=True, slots=True)
class Page:
    results: Sequence[Result]
    number: int
    pages: int
    total: int


def page_of(results: Sequence[Result], query: Query, number: int) -> Page:
    kept = [
        result
        for result in results
        if SHOWING[query.showing][1](result)
        and (not query.symptom or query.symptom in result.naming.symptoms)
        and (not query.author or result.post.author == query.author)
        and 100 * (result.lead.score or 0) >= query.min_percent
    ]
    kept.sort(key=ORDERS[query.order][1])
    pages = max(1, -(-len(kept) // PAGE_SIZE))
    number = min(max(number, 1), pages)
    return Page(kept[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, pages, len(kept))


@dataclass(frozen=True, slots=True)
class Overview:
    """Counts of posts. `differences` holds, for (one, other), those where only `one` finds markers."""

    posts: int
    labels: dict[str, Counter[str]]
    lead: Counter[str]
    at_risk: int
    symptoms: Counter[str]
    quoted: int
    differences: Counter[tuple[str, str]]


def overview(results: Sequence[Result], dismissed: Collection[str] = ()) -> Overview:
    symptoms = Counter(key for key, _ in {(quote.symptom, quote.number): None for quote in counted(results, dismissed)})
    labels: dict[str, Counter[str]] = {}
    differences: Counter[tuple[str, str]] = Counter()
    for result in results:
        for prediction in result.predictions:
            labels.setdefault(prediction.method, Counter())[prediction.label] += 1
        for one, other in combinations(result.predictions, 2):
            differences[one.method, other.method] += (one.label, other.label) == ("positive", "negative")
            differences[other.method, one.method] += (other.label, one.label) == ("positive", "negative")
    return Overview(
        posts=len(results),
        labels=labels,
        lead=Counter(result.lead.label for result in results),
        at_risk=symptoms[RISK],
        symptoms=symptoms,
        quoted=sum(any(span.quoted for span in result.naming.spans) for result in results),
        differences=differences,
    )


def authors(results: Sequence[Result]) -> list[str]:
    """Those with the most posts first."""
    return [name for name, _ in Counter(result.post.author for result in results).most_common() if name]
