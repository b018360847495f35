"""Open any supported file as a table. Its content decides how it is read, not only its name."""

from collections.abc import Iterator

from explorer.core.errors import InputError
from explorer.data.archives import read_tweets, read_zip
from explorer.data.delimited import read_delimited
from explorer.data.json_tables import TWEETS_PREFIX, is_json_lines, read_json, read_json_lines
from explorer.data.source import SUPPORTED, Row, Source, Table

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def open_table(source: Source) -> Table:
    head = source.head()
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_zip(source)
    if head.startswith(_OLD_OFFICE):
        raise InputError(f"{source.name} is an old or password-protected Office file. Save it as XLSX or CSV.")
    sample = source.sample()
    start = sample.lstrip()[:200].lower()
    if not start:
        raise InputError(f"{source.name} has no posts: it is empty.")
    if start.startswith(("<!doctype", "<html", "<?xml", "{\\rtf")):
        raise InputError(f"{source.name} is a web page or a document, not a table. Give {SUPPORTED}.")
    if TWEETS_PREFIX.match(sample):
        return read_tweets([source])
    if is_json_lines(sample) or (
        source.suffix in (".jsonl", ".ndjson") and start.partition("\n")[0].strip() != "{" and start[0] != "["
    ):
        return read_json_lines(source)
    if source.suffix in (".json", ".jsonl", ".ndjson") or "".join(start.split()).startswith(('{"', '[{"', '["')):
        return read_json(source)
    return _without_addresses(read_delimited(source, sample))


def _without_addresses(table: Table) -> Table:
    """A file taken out of a Reddit archive still has the writer's IP addresses, which no export should carry."""
    if not {"ip", "permalink"} <= set(table.columns):
        return table
    if {"from", "to", "thread_id"} <= set(table.columns):
        raise InputError("This file holds private messages, which are not read. Give posts.csv or comments.csv.")

    def rows() -> Iterator[Row]:
        for row in table.rows():
            cells = {} if row.problem else {name: cell for name, cell in row.cells.items() if name != "ip"}
            yield Row(row.line, cells, row.problem)

    return Table([name for name in table.columns if name != "ip"], rows, table.notes)
