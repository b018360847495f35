"""Files that are ZIPs: XLSX workbooks, and the archives that Reddit and X give a person who asks for their data."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import PurePosixPath

from explorer.core.errors import InputError
from explorer.core.limits import MAX_UNPACKED_MB
from explorer.data.delimited import SAMPLE_ROWS, Record, read_delimited, table_of
from explorer.data.headers import TEXT_NAMES, filled, find_header, named
from explorer.data.json_tables import tweet_rows
from explorer.data.source import SUPPORTED, Row, Source, Table

_REDDIT = ("posts.csv", "comments.csv")
_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")
_REDDIT_COLUMNS = ["id", "date", "subreddit", "permalink", "title", "body"]


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise InputError(f"{source.name} is damaged or protected by a password. Save or download it again.") from None


def _check_size(source: Source, members: list[zipfile.ZipInfo]) -> None:
    # zipfile stops at a member's declared size, so the declared sizes bound what is unpacked.
    if sum(member.file_size for member in members) > MAX_UNPACKED_MB * 10**6:
        raise InputError(f"{source.name} unpacks to more than the limit of {MAX_UNPACKED_MB} MB. Split it.")


def read_zip(source: Source) -> Table:
    with _opened(source) as archive:
        members = [member for member in archive.infolist() if "__MACOSX" not in member.filename]
        if any(member.filename == "xl/workbook.xml" for member in members):
            _check_size(source, members)
            return _workbook(source)
        names = {member: PurePosixPath(member.filename.replace("\\", "/")).name.lower() for member in members}
        reddit = [member for name in _REDDIT for member in members if names[member] == name]
        tweets = [member for member in members if _TWEETS.fullmatch(names[member])]
        if not reddit and not tweets:
            raise InputError(
                f"{source.name} holds no posts.csv, comments.csv or tweets.js. Unpack it and give {SUPPORTED}."
            )
        _check_size(source, reddit or tweets)
        parts = [Source.of_bytes(names[member], archive.read(member)) for member in reddit or tweets]
    return _reddit(parts) if reddit else read_tweets(parts)


def read_tweets(parts: list[Source]) -> Table:
    rows = [row for part in parts for row in tweet_rows(part)]
    return _one_author(["id", "date", "text"], lambda: rows)


def _one_author(columns: list[str], read: Callable[[], Iterable[Row]]) -> Table:
    """Only the named columns are kept, which leaves out Reddit's `ip`."""

    def rows() -> Iterator[Row]:
        for row in read():
            cells = {} if row.problem else {name: row.cells.get(name, "") for name in columns}
            yield Row(row.line, {**cells, "author": "Archive owner"}, row.problem)

    note = "Read as one person's archive: posts and comments only, no private messages."
    return Table([*columns, "author"], rows, [note])


def _reddit(parts: list[Source]) -> Table:
    tables = [read_delimited(part, part.sample()) for part in parts]
    if other := [table for table in tables if "body" not in table.columns and any(table.rows())]:
        if len(tables) > 1:
            raise InputError("The ZIP's tables are not those of a Reddit archive. Unpack it and give one of them.")
        return other[0]
    return _one_author(_REDDIT_COLUMNS, lambda: (row for table in tables for row in table.rows()))


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    from openpyxl.utils.escape import unescape

    return "" if value is None else str(unescape(str(value))).replace("\r\n", "\n")


def _sheets(source: Source) -> dict[str, list[Record]]:
    import openpyxl

    sheets = {}
    try:
        with source.open() as file, closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                # Some programs write wrong dimensions, which would hide rows or invent millions.
                sheet.reset_dimensions()
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                sheets[sheet.title] = [
                    (n, [_cell(v) for v in row]) for n, row in rows if any(v is not None for v in row)
                ]
    except Exception:
        raise InputError(f"{source.name} is not a readable XLSX workbook. Save it again from a spreadsheet.") from None
    return {title: rows for title, rows in sheets.items() if rows}


def _workbook(source: Source) -> Table:
    tables = {title: _sheet(rows) for title, rows in _sheets(source).items()}
    if not tables:
        raise InputError(f"{source.name} has no posts: the workbook is empty.")
    title = next((title for title, table in tables.items() if named(table.columns, TEXT_NAMES)), next(iter(tables)))
    if len(tables) > 1:
        tables[title].notes.append(f"Only the sheet {title!r} is read. Save another as its own file to read it.")
    return tables[title]


def _sheet(records: list[Record]) -> Table:
    width = max(len(cells) for _, cells in records)
    padded = [(number, cells + [""] * (width - len(cells))) for number, cells in records]
    first = [cells for _, cells in padded[:SAMPLE_ROWS]]
    widest = max((cells for _, cells in padded), key=lambda cells: filled(cells[-1:]))
    return table_of(lambda: iter(padded), [*first, widest], find_header(first), "", width)
