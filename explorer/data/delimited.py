"""CSV, TSV and plain text, as people really save them. Files of any length are read a row at a time."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from explorer.data.headers import TEXT_NAMES, filled, find_header, named, simple
from explorer.data.source import Row, Source, Table, column_names

DELIMITERS = "\t,;|"
SAMPLE_ROWS = 200

csv.field_size_limit(10_000_000)

Record = tuple[int, list[str]]


def records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    """Yield (line number, cells). A line whose quotes are not CSV quoting is taken as written, and costs no other."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    def start() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=delimiter, strict=True)

    number, reader = 1, start()
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells, reader = _loose_cells(taken[0], delimiter), start()
        if len(taken) == 1 and f'{delimiter} "' in taken[0] and any(cell.startswith(' "') for cell in cells):
            cells = _spaced_cells(taken[0], delimiter) or cells
        yield number, cells
        number += len(taken)


def _strict(line: str, **dialect: object) -> list[str] | None:
    try:
        return next(csv.reader([line], strict=True, **dialect))  # type: ignore[arg-type]
    except csv.Error:
        return None


def _loose_cells(line: str, delimiter: str) -> list[str]:
    escaped = _strict(line, delimiter=delimiter, escapechar="\\") if '\\"' in line else None
    padded = _strict(re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line), delimiter=delimiter)
    return escaped or padded or line.rstrip("\n").split(delimiter)


def _spaced_cells(line: str, delimiter: str) -> list[str] | None:
    """`1, "a, b"`: typed by hand, with a space after every delimiter."""
    first = line.partition(delimiter)[2]
    return _strict(line, delimiter=delimiter, skipinitialspace=True) if first.startswith(" ") else None


def read_delimited(source: Source, sample: str) -> Table:
    declared = re.match(r'"?sep=(.)"?\n', sample)
    parses = {
        delimiter: [cells for _, cells in islice(records(io.StringIO(sample), delimiter), SAMPLE_ROWS)]
        for delimiter in (declared.group(1) if declared else DELIMITERS)
    }
    headers = {delimiter: find_header(rows) for delimiter, rows in parses.items()}

    def merit(delimiter: str) -> tuple[bool, bool, float, int]:
        rows, at = parses[delimiter], headers[delimiter]
        width, share = _usual_width(rows)
        has_text = at is not None and bool(named(rows[at], TEXT_NAMES))
        wide = len(rows[at]) > 1 if at is not None and has_text else width > 1
        return has_text, wide, round(share, 1) if wide else 0, width

    delimiter = max(parses, key=merit)
    rows, at = parses[delimiter], headers[delimiter]
    has_text, wide, share, width = merit(delimiter)
    if not has_text and not (wide and share >= 0.7 and _is_table(source, rows, at, delimiter)):
        return plain_text(source, sample)
    if at is not None and len(rows[at]) == 1:
        return _one_column(source, at, column_names(rows[at]))

    def read() -> Iterator[Record]:
        with source.text() as file:
            yield from records(file, delimiter)

    return table_of(read, rows, at, delimiter, width)


def table_of(
    read: Callable[[], Iterator[Record]], first_rows: Sequence[list[str]], header: int | None, glue: str, width: int
) -> Table:
    """Turn records into rows under their header. `glue` rejoins a last, text column that was split by mistake."""
    names = list(first_rows[header]) if header is not None else [""] * width
    while len(names) > 1 and not names[-1].strip() and not any(filled(row[len(names) - 1 :]) for row in first_rows):
        names.pop()
    columns = column_names(names)
    rejoin = bool(glue) and simple(columns[-1]) in TEXT_NAMES
    notes = ["The file has no header row, so its columns are numbered."] if header is None else []

    def rows() -> Iterator[Row]:
        for line, cells in islice(read(), 0 if header is None else header + 1, None):
            if not filled(cells) or cells == ["```"] or (header is not None and cells == first_rows[header]):
                continue
            problem = None
            if filled(cells[len(columns) :]):
                if rejoin:
                    cells = [*cells[: len(columns) - 1], glue.join(cells[len(columns) - 1 :])]
                else:
                    problem = (
                        f"The row on line {line} has {len(cells)} cells where the table has {len(columns)} columns. "
                        f"Put quotes around any text that holds {glue!r}."
                    )
            yield Row(line, dict(zip(columns, cells, strict=False)), problem)

    return Table(columns, rows, notes)


def _usual_width(rows: Sequence[list[str]]) -> tuple[int, float]:
    widths = Counter(len(row) for row in rows if filled(row))
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    return width, count / max(widths.total(), 1)


def _is_table(source: Source, rows: Sequence[list[str]], header: int | None, delimiter: str) -> bool:
    """Prose has commas too, but with a space after them."""
    later = [cell for row in rows for cell in row[1:] if cell]
    if delimiter == "\t":
        return True
    if source.suffix == ".txt" and header is None:
        return False
    return sum(cell.startswith(" ") for cell in later) < len(later) / 2


def _one_column(source: Source, header: int | None, columns: list[str]) -> Table:
    def rows() -> Iterator[Row]:
        with source.text() as file:
            # No delimiter applies: a comma here is part of the post.
            for line, cells in islice(records(file, "\x1f"), 0 if header is None else header + 1, None):
                if filled(cells):
                    yield Row(line, {columns[0]: "\x1f".join(cells)})

    return Table(columns, rows)


def plain_text(source: Source, sample: str) -> Table:
    if source.suffix in (".csv", ".tsv"):
        table = _one_column(source, None, ["text"])
        return Table(table.columns, table.rows, ["The file has no header row, so each row is read as one post."])
    in_blocks = bool(re.search(r"\S\n[ \t]*\n\s*\S", sample))

    def rows() -> Iterator[Row]:
        with source.text() as file:
            lines = enumerate(file, 1)
            for _, group in groupby(lines, lambda item: not item[1].strip() if in_blocks else item[0]):
                block = list(group)
                if text := "".join(line for _, line in block).strip():
                    yield Row(block[0][0], {"text": text})

    note = "Posts are read as separated by empty lines." if in_blocks else "Each line is read as one post."
    return Table(["text"], rows, [note])
