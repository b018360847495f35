"""A post with its methods' answers, and the results file: JSON Lines, a line per post and method."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from explorer.core.errors import InputError
from explorer.core.records import Post, Prediction, Span
from explorer.core.symptoms import RISK
from explorer.data.labelled import json_line
from explorer.data.source import Source

_RECORD_KEYS = {"format", "id", "text", "method", "label", "spans"}


@dataclass(frozen=True, slots=True)
class Result:
    """`number` is the post's place in its file, from 1. Unlike an id, it is never repeated."""

    number: int
    post: Post
    predictions: tuple[Prediction, ...]

    @property
    def lead(self) -> Prediction:
        """The answer that is put first: the first method's that gave one."""
        return next((each for each in self.predictions if each.label != "no_answer"), self.predictions[0])

    @property
    def naming(self) -> Prediction:
        """The answer whose symptom names are shown."""
        return next((each for each in self.predictions if any(span.symptoms for span in each.spans)), self.lead)

    @property
    def named_spans(self) -> tuple[Span, ...]:
        return tuple(span for span in self.naming.spans if span.symptoms)

    @property
    def symptoms_sought(self) -> bool:
        """Whether a method that names symptoms gave an answer. Another method's answer does not tell."""
        answers = (each for each in self.predictions if each.label != "no_answer")
        return bool(self.named_spans) or any(each.details.get("names_symptoms") for each in answers)

    @property
    def at_risk(self) -> bool:
        return any(RISK in span.symptoms and not span.quoted for span in self.named_spans)

    @property
    def disputed(self) -> bool:
        return {"positive", "negative"} <= {each.label for each in self.predictions}

    def lines(self) -> str:
        post = self.post
        shared = {
            "row": self.number,
            "author": post.author,
            "date": post.date.isoformat() if post.date else None,
            "columns": dict(post.columns),
        }
        return "".join(json_line({**prediction.to_record(), **shared}) for prediction in self.predictions)


def is_results_file(source: Source) -> bool:
    with source.text() as file:
        first = next((line for line in file if line.strip()), "")
    try:
        record = json.loads(first)
    except (ValueError, RecursionError):
        return False
    return isinstance(record, dict) and record.keys() >= _RECORD_KEYS


def _post(record: dict[str, Any], prediction: Prediction) -> Post:
    author, date = record.get("author"), record.get("date")
    return Post(
        prediction.id,
        prediction.text,
        str(author) if author else None,
        datetime.fromisoformat(date).replace(tzinfo=None) if date else None,
        {str(name): str(cell) for name, cell in (record.get("columns") or {}).items()},
    )


def _records(source: Source) -> Iterable[tuple[object, Post, Prediction]]:
    with source.text() as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                prediction = Prediction.from_record(record)
                yield record.get("row"), _post(record, prediction), prediction
            except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
                raise InputError(
                    f"{source.name}, line {number}, is not a saved result. The file may be cut short."
                ) from None


def read_results(source: Source) -> Iterator[Result]:
    """Neighbouring lines about the same post are one result."""
    group: list[Prediction] = []
    current: tuple[object, Post] | None = None
    number = 0
    for row, post, prediction in _records(source):
        if current and ((row, post) != current or any(each.method == prediction.method for each in group)):
            number += 1
            yield Result(number, current[1], tuple(group))
            group = []
        current = row, post
        group.append(prediction)
    if current:
        yield Result(number + 1, current[1], tuple(group))
