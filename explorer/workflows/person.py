"""One author, or everyone: each symptom with its quotes, and how that runs over time. Counts, never a severity."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from explorer.core.records import Span
from explorer.core.symptoms import RISK, SYMPTOMS
from explorer.data.results import Result

RECENT_DAYS = 14
MAX_PERIODS = 520


@dataclass(frozen=True, slots=True)
class Quote:
    """One symptom's evidence in one sentence. `key` is what dismisses it."""

    key: str
    number: int
    symptom: str
    text: str
    date: datetime | None
    author: str | None
    score: float
    quoted: bool


@dataclass(frozen=True, slots=True)
class Finding:
    """`quotes` are the clearest first, or for suicidal thoughts the newest first."""

    symptom: str
    posts: int
    last: datetime | None
    quotes: list[Quote]


@dataclass(frozen=True, slots=True)
class Summary:
    """`unread` posts got no answer from a method that names symptoms; `earlier_risk` lie outside the period."""

    author: str
    recent: bool
    posts: int
    unread: int
    undated: int
    first: date | None
    last: date | None
    findings: list[Finding]
    quoted: list[Quote]
    dismissed: int
    earlier_risk: int


def of_author(results: Sequence[Result], author: str) -> list[Result]:
    return [result for result in results if not author or result.post.author == author]


def quotes_in(results: Sequence[Result]) -> Iterator[Quote]:
    for result in results:
        post = result.post
        for span in result.named_spans:
            for symptom in span.symptoms:
                key, text = _key(result, span, symptom), post.text[span.start : span.end]
                yield Quote(key, result.number, symptom, text, post.date, post.author, span.score or 0, span.quoted)


def counted(results: Sequence[Result], dismissed: Collection[str]) -> list[Quote]:
    """The writer's own words that the reader has not dismissed."""
    return [quote for quote in quotes_in(results) if not quote.quoted and quote.key not in dismissed]


def newest_first(quotes: Sequence[Quote]) -> list[Quote]:
    return sorted(quotes, key=lambda quote: (quote.date or datetime.min, quote.score), reverse=True)


def _finding(symptom: str, quotes: list[Quote]) -> Finding:
    ordered = newest_first(quotes) if symptom == RISK else sorted(quotes, key=lambda quote: -quote.score)
    last = max((quote.date for quote in quotes if quote.date), default=None)
    return Finding(symptom, len({quote.number for quote in quotes}), last, ordered)


def summarise(results: Sequence[Result], author: str, recent: bool, dismissed: Collection[str]) -> Summary:
    """`recent` is the two weeks that end with the latest post, since an export may be months old."""
    chosen = everything = of_author(results, author)
    days = [result.post.date.date() for result in everything if result.post.date]
    first, last = min(days, default=None), max(days, default=None)
    if recent and last:
        first = last - timedelta(days=RECENT_DAYS - 1)
        chosen = [result for result in everything if result.post.date and result.post.date.date() >= first]
    by_symptom: dict[str, list[Quote]] = defaultdict(list)
    for quote in counted(chosen, dismissed):
        by_symptom[quote.symptom].append(quote)
    findings = [_finding(symptom, quotes) for symptom, quotes in by_symptom.items()]
    findings.sort(key=lambda finding: (finding.symptom != RISK, -finding.posts, finding.symptom))
    all_risk = sum(quote.symptom == RISK for quote in counted(everything, dismissed))
    return Summary(
        author=author,
        recent=recent and bool(last),
        posts=len(chosen),
        unread=sum(not result.symptoms_sought for result in chosen),
        undated=len(everything) - len(days),
        first=first,
        last=last,
        findings=findings,
        quoted=[quote for quote in quotes_in(chosen) if quote.quoted and quote.key not in dismissed],
        dismissed=sum(quote.key in dismissed for quote in quotes_in(chosen)),
        earlier_risk=all_risk - len(by_symptom.get(RISK, ())),
    )


@dataclass(frozen=True, slots=True)
class Timeline:
    """`posts` has every period in order, empty ones too; `counts` has posts by symptom and period."""

    unit: str
    posts: dict[date, int]
    counts: dict[str, Counter[date]]
    left_out: int


def period_of(moment: datetime, unit: str) -> date:
    """A week starts on Monday."""
    day = moment.date()
    return day.replace(day=1) if unit == "month" else day - timedelta(days=day.weekday())


def fitting_unit(results: Sequence[Result]) -> str:
    dates = [result.post.date for result in results if result.post.date]
    return "month" if dates and max(dates) - min(dates) > timedelta(weeks=16) else "week"


def timeline(results: Sequence[Result], author: str, unit: str, dismissed: Collection[str]) -> Timeline:
    everything = of_author(results, author)
    chosen = [result for result in everything if result.symptoms_sought]
    sizes = Counter(period_of(result.post.date, unit) for result in chosen if result.post.date)
    periods = [max(sizes)] if sizes else []
    while periods and periods[-1] > min(sizes) and len(periods) < MAX_PERIODS:
        periods.append(period_of(datetime.fromordinal(periods[-1].toordinal() - 1), unit))
    posts = {period: sizes[period] for period in reversed(periods)}
    marks = {(q.symptom, period_of(q.date, unit), q.number) for q in counted(chosen, dismissed) if q.date}
    counts: dict[str, Counter[date]] = {key: Counter() for key in sorted(SYMPTOMS, key=lambda key: key != RISK)}
    for symptom, period, _ in marks:
        counts[symptom][period] += 1
    return Timeline(
        unit, posts, {key: row for key, row in counts.items() if row}, len(everything) - sum(posts.values())
    )


def quotes_at(
    results: Sequence[Result], author: str, unit: str, dismissed: Collection[str], symptom: str, period: date
) -> list[Quote]:
    quotes = counted(of_author(results, author), dismissed)
    return newest_first([q for q in quotes if q.symptom == symptom and q.date and period_of(q.date, unit) == period])


def sole_author(results: Sequence[Result]) -> str:
    """The author of a file that has only one, else an empty string."""
    names = {result.post.author for result in results}
    return (names.pop() or "") if len(names) == 1 else ""


def authors_summary(results: Sequence[Result]) -> Summary:
    return summarise(results, sole_author(results), False, ())


def evidence_posts(results: Sequence[Result], summary: Summary) -> list[Result]:
    """The posts behind a summary, with only the marks that it counts, so that a dismissed quote is in no report."""
    kept: dict[int, set[str]] = defaultdict(set)
    for quote in (quote for finding in summary.findings for quote in finding.quotes):
        kept[quote.number].add(quote.key)
    posts = []
    for result in (result for result in results if result.number in kept):
        spans = (
            replace(span, symptoms=tuple(s for s in span.symptoms if _key(result, span, s) in kept[result.number]))
            for span in result.named_spans
        )
        posts.append(
            replace(result, predictions=(replace(result.naming, spans=tuple(s for s in spans if s.symptoms)),))
        )
    return posts


def _key(result: Result, span: Span, symptom: str) -> str:
    return f"{result.number}:{span.start}:{symptom}"
