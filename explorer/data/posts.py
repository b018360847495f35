"""From a table to posts: guess which column is which, and read the rows."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import Self

from explorer.core.errors import InputError
from explorer.core.records import Post
from explorer.data import headers
from explorer.data.dates import DateOrder, order_evidence, parse_date
from explorer.data.delimited import plain_text
from explorer.data.source import Row, Source, Table
from explorer.data.tables import open_table

SAMPLE_ROWS = 200
_GONE = ("[deleted]", "[removed]", "[deleted by user]", "[ removed by reddit ]")


@dataclass(frozen=True, slots=True)
class Columns:
    """The column for each role. None is left to be guessed; an empty string means that there is none."""

    text: str | None = None
    title: str | None = None
    id: str | None = None
    author: str | None = None
    date: str | None = None


ROLES = tuple(each.name for each in fields(Columns))


@dataclass(frozen=True, slots=True)
class PostFile:
    """A file of posts and how it is read. `doubtful_date` is set while its day and month cannot be told apart."""

    name: str
    table: Table
    columns: Columns
    date_order: DateOrder | None = None
    doubtful_date: str | None = None
    tally: Counter[str] = field(default_factory=Counter)

    @classmethod
    def open(cls, source: Source, chosen: Columns | None = None, date_order: DateOrder | None = None) -> Self:
        return cls.of_table(source.name, open_table(source), chosen, date_order)

    @classmethod
    def pasted(cls, text: str) -> Self:
        """Pasted text is always posts, whatever it looks like."""
        if not text.strip():
            raise InputError("Paste some posts first: one a line, or with empty lines between them.")
        source = Source("Pasted posts", lambda: io.BytesIO(text.encode(errors="replace")), "utf-8")
        return cls.of_table(source.name, plain_text(source, text))

    @classmethod
    def of_table(cls, name: str, table: Table, chosen: Columns | None = None, order: DateOrder | None = None) -> Self:
        sample = list(islice(table.rows(), SAMPLE_ROWS))
        if not sample:
            raise InputError(f"{name} has no posts: there are no rows below its header.")
        if all(row.problem for row in sample):
            raise InputError(f"{name} cannot be read as a table. {sample[0].problem}")
        columns = _guess(name, table, [row for row in sample if not row.problem], chosen or Columns())
        doubtful = None
        if (
            (date := columns.date)
            and not order
            and order_evidence(row.cells.get(date, "") for row in sample) != (set(), None)
        ):
            proven, doubtful = order_evidence(row.cells.get(date, "") for row in table.rows())
            if len(proven) == 1:
                order, doubtful = proven.pop(), None
        file = cls(name, table, columns, order, doubtful)
        if not any(post.text.strip() for post in file.posts()):
            raise InputError(f"{name} has no posts: the column {columns.text!r} holds no text. Choose another column.")
        return file

    def posts(self) -> Iterator[Post]:
        """One post a row. A row with nothing to read is still a post, which says why, so that no row goes missing."""
        self.tally.clear()
        columns = self.columns
        for number, row in enumerate(self.table.rows(), 1):
            text, problem = self._text(row)
            written, author = row.cells.get(columns.date or "", ""), row.cells.get(columns.author or "", "").strip()
            date = parse_date(written, self.date_order)
            self.tally.update(unreadable=int(bool(problem)), undated=int(bool(columns.date) and not date))
            yield Post(
                id=row.cells.get(columns.id or "", "").strip() or str(number),
                text=text,
                author=author if author and author.lower() not in _GONE else None,
                date=date,
                columns=row.cells,
                problem=problem,
            )

    def _text(self, row: Row) -> tuple[str, str | None]:
        cells = [row.cells.get(name or "", "") for name in (self.columns.title, self.columns.text)]
        parts = [cell for cell in cells if cell.strip() and cell.strip().lower() not in _GONE]
        if parts or row.problem:
            return "\n\n".join(parts), row.problem
        cause = "was deleted or removed" if any(cell.strip() for cell in cells) else "has no text"
        return "", f"The post on line {row.line} {cause}."

    def notes(self) -> list[str]:
        """How the file was understood. The counts are those of the latest pass over `posts`."""
        notes = list(self.table.notes)
        if self.doubtful_date:
            notes.append(
                f"Dates such as {self.doubtful_date} could be day first or month first. Choose which, to use them."
            )
        elif self.tally["undated"]:
            notes.append(f"Rows with no readable date in {self.columns.date!r}: {self.tally['undated']:,}.")
        if self.tally["unreadable"]:
            notes.append(f"Rows that are empty, deleted or broken, and get no answer: {self.tally['unreadable']:,}.")
        return notes


def find_column(table: Table, wanted: str) -> str:
    matches = [name for name in table.columns if name.lower() == wanted.strip().lower()]
    if wanted not in table.columns and not matches:
        raise InputError(f"There is no column {wanted!r}. The file has: {', '.join(table.columns[:30])}.")
    return wanted if wanted in table.columns else matches[0]


def _guess(name: str, table: Table, sample: Sequence[Row], chosen: Columns) -> Columns:
    given = {
        role: value and find_column(table, value) for role in ROLES if (value := getattr(chosen, role)) is not None
    }
    text = given.get("text") or _text_column(name, table, sample)

    def first(names: Sequence[str]) -> str:
        return next((column for column in headers.named(table.columns, names) if column != text), "")

    guessed = Columns(
        text,
        first(headers.TITLE_NAMES),
        first(headers.ID_NAMES),
        first(headers.AUTHOR_NAMES),
        first(headers.DATE_NAMES),
    )
    columns = replace(guessed, **{**given, "text": text})
    return replace(columns, title="") if columns.title == text else columns


def _text_column(name: str, table: Table, sample: Sequence[Row]) -> str:
    def words(column: str) -> float:
        cells = (row.cells.get(column, "") for row in sample)
        prose = (cell for cell in cells if not cell.startswith(("[{", "{", '["')) and not parse_date(cell, "day-first"))
        return sum(any(map(str.isalpha, word)) for cell in prose for word in cell.split()[:500]) / len(sample)

    named = headers.named(table.columns, headers.TEXT_NAMES)
    with_words = [column for column in named if words(column)]
    if with_words:
        # "post" may number the posts beside a "comment" that holds them.
        return next((column for column in with_words if words(column) > 1), with_words[0])
    if named and (len(table.columns) == 1 or not any(row.cells.get(named[0], "").strip() for row in sample)):
        return named[0]
    wordiest = max(table.columns, key=words, default="")
    if words(wordiest) < 2.5:
        raise InputError(
            f"{name} has no column of post text. It has: {', '.join(table.columns[:30])}. Name one of them 'text'."
        )
    if len(table.columns) > 1:
        table.notes.append(f"No column is named 'text', so the one with the most words, {wordiest!r}, was chosen.")
    return wordiest
