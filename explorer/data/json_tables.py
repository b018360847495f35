"""JSON, JSON Lines and the `tweets.js` of an X archive."""

import html
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from explorer.core.errors import InputError
from explorer.core.limits import MAX_UNPACKED_MB
from explorer.data.headers import TEXT_NAMES, named
from explorer.data.source import Row, Source, Table

SAMPLE_ROWS = 200
MAX_DEPTH = 4
TWEETS_PREFIX = re.compile(r"\s*window\.YTD\.(\w+)\.part\d+\s*=")

_WRAPPERS = ("tweet", "data")


def _loads(text: str) -> Any:
    """Numbers stay as written, so that an id such as 1.10 is not altered."""
    return json.loads(text, parse_float=str, parse_int=str, strict=False)


def _cells(value: Any, prefix: str = "", depth: int = 0) -> dict[str, str]:
    """One record's values as text, with nested objects under dotted names."""
    if not isinstance(value, dict):
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
        return {prefix.removesuffix(".") or "text": _mended(text)}
    wrapper = next((key for key in _WRAPPERS if isinstance(value.get(key), dict)), None)
    if wrapper and not prefix and len(value) <= 2 and depth < MAX_DEPTH:
        return _cells(value[wrapper], depth=depth + 1)
    cells: dict[str, str] = {}
    for key, inner in value.items():
        flat = json.dumps(inner, ensure_ascii=False) if isinstance(inner, dict) and depth >= MAX_DEPTH else inner
        cells |= _cells(flat, f"{prefix}{_mended(key)}.", depth + 1)
    return cells


def _mended(text: str) -> str:
    """Half an emoji, left by a cut in a JSON string, cannot be written as UTF-8."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _table(rows: Any) -> Table:
    return Table(list(dict.fromkeys(name for row in islice(rows(), SAMPLE_ROWS) for name in row.cells)), rows)


def is_json_lines(sample: str) -> bool:
    """Whether the first line is a whole object that other lines follow."""
    first, _, rest = sample.strip().partition("\n")
    try:
        return isinstance(_loads(first), dict) and bool(rest)
    except (ValueError, RecursionError):
        return False


def read_json_lines(source: Source) -> Table:
    def rows() -> Iterator[Row]:
        with source.text() as file:
            for number, line in enumerate(file, 1):
                if not line.strip() or line.startswith(("#", "//", "```")):
                    continue
                try:
                    value = _loads(line.strip().lstrip("\ufeff").removesuffix(","))
                except (ValueError, RecursionError):
                    value = None
                if isinstance(value, dict | str):
                    yield Row(number, _cells(value))
                else:
                    yield Row(number, {}, f"The row on line {number} is not a JSON object.")

    return _table(rows)


def _document(source: Source, prefix: re.Pattern[str] | None = None) -> Any:
    with source.text() as file:
        text = file.read(MAX_UNPACKED_MB * 10**6)
        if file.read(1):
            raise InputError(
                f"{source.name} is over the limit of {MAX_UNPACKED_MB} MB for JSON. Save it as JSON Lines."
            )
    try:
        return _loads(prefix.sub("", text, count=1).rstrip().rstrip(";") if prefix else text)
    except json.JSONDecodeError as error:
        raise InputError(f"{source.name} is not valid JSON: {error.msg.lower()} on line {error.lineno}.") from None
    except RecursionError:
        raise InputError(f"{source.name} is nested too deeply to be a table of posts.") from None


def _records(value: Any, depth: int = 0) -> list[Any]:
    """The list of posts, which may lie under a key such as "posts" or "data"."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or depth > MAX_DEPTH:
        return []
    texts = [value[key] for key in named(value, TEXT_NAMES)]
    if texts and isinstance(texts[0], str):
        return [value]
    if (
        texts
        and len(value) > 1
        and all(isinstance(v, type(texts[0])) and len(v) == len(texts[0]) for v in value.values() if texts[0])
    ):
        # Saved column by column, as pandas does by default.
        columns = [column.values() if isinstance(column, dict) else column for column in value.values()]
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    inner = [_records(each, depth + 1) for each in value.values()]
    if inner and all(len(found) == 1 for found in inner) and len(inner) > 1:
        return [
            {"id": key, **found[0]} if isinstance(found[0], dict) else found[0]
            for key, found in zip(value, inner, strict=True)
        ]
    return max(inner, key=lambda found: (sum(isinstance(each, dict) for each in found), len(found)), default=[])


def read_json(source: Source) -> Table:
    records = _records(_document(source))
    return _table(lambda: (Row(number, _cells(record)) for number, record in enumerate(records, 1)))


def tweet_rows(source: Source) -> list[Row]:
    kind = TWEETS_PREFIX.match(source.sample())
    if not kind or kind.group(1) not in ("tweet", "tweets"):
        raise InputError(
            f"{source.name} is not an archive's list of posts. Give tweets.js; private messages are not read."
        )
    rows = []
    for number, record in enumerate(_records(_document(source, TWEETS_PREFIX)), 1):
        cells = _cells(record)
        text = html.unescape(cells.get("full_text") or cells.get("text", ""))
        identifier = cells.get("id_str") or cells.get("id", "")
        rows.append(Row(number, {"id": identifier, "date": cells.get("created_at", ""), "text": text}))
    return rows
