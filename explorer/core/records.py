"""Posts, spans and predictions, and the JSON record that a prediction is saved as."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

from explorer.core.errors import InputError
from explorer.core.limits import MAX_POST_CHARACTERS
from explorer.core.symptoms import RISK, SYMPTOMS

RECORD_FORMAT = 1

Label = Literal["positive", "negative", "no_answer"]
Range = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Post:
    """One text to read. `problem` says why its row could not be read; `columns` are the user's own cells."""

    id: str
    text: str
    author: str | None = None
    date: datetime | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    problem: str | None = None

    @property
    def refusal(self) -> str | None:
        """Why no method should read this post, if that is so."""
        if self.problem:
            return self.problem
        if not self.text.strip():
            return "The post is empty. Paste or type some text first."
        if len(self.text) > MAX_POST_CHARACTERS:
            return (
                f"The post has {len(self.text):,} characters, and the limit is {MAX_POST_CHARACTERS:,}. "
                "Split it into shorter posts."
            )
        return None


@dataclass(frozen=True, slots=True)
class Span:
    """Half-open code-point offsets into a post. `quoted` marks a retweet or a `>` quotation."""

    start: int
    end: int
    symptoms: tuple[str, ...] = ()
    score: float | None = None
    quoted: bool = False

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        symptoms = tuple(record.get("symptoms") or ())
        if not set(symptoms) <= SYMPTOMS.keys():
            raise ValueError("a symptom is not one of the 21 keys")
        score = record.get("score")
        return cls(
            int(record["start"]),
            int(record["end"]),
            symptoms,
            None if score is None else float(score),
            bool(record.get("quoted")),
        )


def check_spans(text: str, spans: Iterable[Span]) -> None:
    if not all(0 <= span.start < span.end <= len(text) for span in spans):
        raise ValueError("a span lies outside its post")


@dataclass(frozen=True, slots=True)
class Prediction:
    """One method's answer on one post. Spans hold offsets only, so evidence is always the post's own text."""

    id: str
    text: str = field(repr=False)
    method: str
    model: str
    label: Label
    score: float | None = None
    spans: tuple[Span, ...] = ()
    unmatched: tuple[str, ...] = field(default=(), repr=False)
    reason: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.label not in ("positive", "negative", "no_answer"):
            raise ValueError("the label is not positive, negative or no_answer")
        check_spans(self.text, self.spans)

    @property
    def quotes(self) -> list[str]:
        """The evidence, in the writer's words."""
        return [self.text[span.start : span.end] for span in self.spans]

    @property
    def symptoms(self) -> list[str]:
        """The keys of the symptoms named outside quotations, suicidal thoughts first."""
        named = {key for span in self.spans if not span.quoted for key in span.symptoms}
        return sorted((key for key in SYMPTOMS if key in named), key=lambda key: key != RISK)

    def to_record(self) -> dict[str, Any]:
        spans = [
            {
                "start": span.start,
                "end": span.end,
                "text": quote,
                "symptoms": list(span.symptoms),
                "score": span.score,
                "quoted": span.quoted,
            }
            for span, quote in zip(self.spans, self.quotes, strict=True)
        ]
        return {
            "format": RECORD_FORMAT,
            "id": self.id,
            "text": self.text,
            "method": self.method,
            "model": self.model,
            "label": self.label,
            "score": self.score,
            "spans": spans,
            "unmatched": list(self.unmatched),
            "reason": self.reason,
            "details": dict(self.details),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        if int(record.get("format", RECORD_FORMAT)) > RECORD_FORMAT:
            raise InputError("These results were saved by a newer Symptom Explorer. Upgrade to open them.")
        score = record.get("score")
        return cls(
            id=str(record["id"]),
            text=str(record["text"]),
            method=str(record.get("method") or "unnamed"),
            model=str(record.get("model") or ""),
            label=record["label"],
            score=None if score is None else float(score),
            spans=tuple(Span.from_record(span) for span in record.get("spans") or ()),
            unmatched=tuple(map(str, record.get("unmatched") or ())),
            reason=None if record.get("reason") is None else str(record["reason"]),
            details=dict(record.get("details") or {}),
        )


@dataclass(frozen=True, slots=True)
class LabelledPost:
    """A post with its gold answer. `extra` carries the record's other keys (source, split, origin, ...)."""

    id: str
    text: str = field(repr=False)
    positive: bool
    spans: tuple[Span, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_spans(self.text, self.spans)

    @property
    def post(self) -> Post:
        return Post(self.id, self.text)

    @property
    def quotes(self) -> list[str]:
        return [self.text[span.start : span.end] for span in self.spans]

    def to_record(self) -> dict[str, Any]:
        spans = [{"start": s.start, "end": s.end, "symptoms": list(s.symptoms)} for s in self.spans]
        label = "positive" if self.positive else "negative"
        return {"format": RECORD_FORMAT, "id": self.id, "text": self.text, "label": label, "spans": spans, **self.extra}
