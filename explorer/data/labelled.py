"""The labelled format: JSON Lines of {"id", "text", "label", "spans"}."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.records import RECORD_FORMAT, LabelledPost, Span
from explorer.data.source import Source

_POSITIVE = {"positive", "pos", "1", "1.0", "yes", "y", "true", "t", "symptom", "present", "depression", "depressed"}
_NEGATIVE = {"negative", "neg", "0", "0.0", "no", "n", "false", "f", "control", "absent", "none"}


def parse_label(value: object) -> bool | None:
    """Read a label as people spell it; None if it is no known spelling."""
    word = str(value).strip().lower()
    return True if word in _POSITIVE else False if word in _NEGATIVE else None


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object of a JSON Lines file with its line number."""
    with Source.of_path(path).text() as file:
        yield from _objects(path.name, file)


def _objects(name: str, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {number}, is not a JSON object. `data import` converts tables of labels.")
        yield number, record


def json_line(record: dict[str, Any]) -> str:
    """One line of JSON Lines. Characters that some readers take for a line end are escaped."""
    line = json.dumps(record, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line.encode(errors="backslashreplace").decode() + "\n"


def read_labelled(path: Path) -> list[LabelledPost]:
    return labelled_posts(Source.of_path(path))


def labelled_posts(source: Source) -> list[LabelledPost]:
    posts: list[LabelledPost] = []
    with source.text() as file:
        records = list(_objects(source.name, file))
    for number, record in records:
        where = f"{source.name}, line {number},"
        if record.pop("format", RECORD_FORMAT) != RECORD_FORMAT:
            raise InputError(f"{where} was saved by a newer Symptom Explorer. Upgrade to open it.")
        text = record.pop("text", None)
        positive = parse_label(record.pop("label", "positive" if "cues" in record else ""))
        if not isinstance(text, str) or positive is None:
            raise InputError(f'{where} needs a "text" and a "label" of positive or negative.')
        try:
            spans = tuple(Span.from_record(span) for span in record.pop("spans", None) or ())
            posts.append(LabelledPost(str(record.pop("id", len(posts) + 1)), text, positive, spans, record))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{where} has a span with bad offsets or an unknown symptom key.") from None
    if not posts:
        raise InputError(f"{source.name} has no posts.")
    return posts


def write_labelled(path: Path, posts: Iterable[LabelledPost]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json_line(post.to_record()) for post in posts)
