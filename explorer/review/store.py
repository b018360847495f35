"""Reviews in SQLite. Each verdict is committed as it is given."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from explorer.core.errors import ExplorerError, InputError
from explorer.core.records import Span
from explorer.review.items import Correction, Item, Verdict

STORE_FORMAT = 1

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS items (
    key TEXT PRIMARY KEY, text TEXT NOT NULL, spans TEXT NOT NULL, unmatched TEXT NOT NULL, methods TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS verdicts (
    item TEXT NOT NULL REFERENCES items, assessor TEXT NOT NULL, relevant INTEGER NOT NULL, note TEXT NOT NULL,
    seconds REAL, correction TEXT, PRIMARY KEY (item, assessor)
);
PRAGMA user_version = {STORE_FORMAT};
"""


def _dump(spans: Sequence[Span]) -> str:
    return json.dumps([asdict(span) for span in spans])


def _load(spans: str) -> tuple[Span, ...]:
    return tuple(Span.from_record(span) for span in json.loads(spans))


class ReviewStore:
    """With no path it lives in memory. The file is not made until there is something to keep."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def _connect(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(self.path or ":memory:", check_same_thread=False)
        if connection.execute("PRAGMA user_version").fetchone()[0] > STORE_FORMAT:
            connection.close()
            raise InputError("The saved reviews were made by a newer Symptom Explorer. Upgrade to open them.")
        connection.executescript("PRAGMA secure_delete = ON;" + _SCHEMA)
        return connection

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                raise ExplorerError(f"The reviews could not be read or saved: {error}. Nothing was changed.") from None

    def _select(self, query: str) -> list[sqlite3.Row]:
        if not self._connection and not (self.path and self.path.is_file()):
            return []
        with self._transaction() as connection:
            return connection.execute(query).fetchall()

    def items(self) -> dict[str, Item]:
        rows = self._select("SELECT key, text, spans, unmatched, methods FROM items ORDER BY rowid")
        return {
            key: Item(text, _load(spans), tuple(json.loads(unmatched)), tuple(json.loads(methods)))
            for key, text, spans, unmatched, methods in rows
        }

    def verdicts(self) -> list[Verdict]:
        """In the order that they were given."""
        rows = self._select("SELECT item, assessor, relevant, note, seconds, correction FROM verdicts ORDER BY rowid")
        return [
            Verdict(item, assessor, bool(relevant), note, seconds, Correction(_load(fixed)) if fixed else None)
            for item, assessor, relevant, note, seconds, fixed in rows
        ]

    def add(self, items: Iterable[tuple[str, Item]] = (), verdicts: Iterable[Verdict] = ()) -> None:
        """Save all of these or none. A known item only gains methods; a second verdict replaces the first."""
        with self._transaction() as connection:
            for key, item in items:
                known = connection.execute("SELECT methods FROM items WHERE key = ?", (key,)).fetchone()
                methods = json.dumps(sorted({*item.methods, *(json.loads(known[0]) if known else ())}))
                connection.execute(
                    "INSERT INTO items VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET methods = excluded.methods",
                    (key, item.text, _dump(item.spans), json.dumps(item.unmatched), methods),
                )
            connection.executemany(
                "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (v.item, v.assessor, v.relevant, v.note, v.seconds, v.correction and _dump(v.correction.spans))
                    for v in verdicts
                ),
            )

    def undo(self, assessor: str) -> Verdict | None:
        """Take back an assessor's latest verdict, and return it."""
        with self._lock:
            latest = next((verdict for verdict in reversed(self.verdicts()) if verdict.assessor == assessor), None)
            if latest:
                with self._transaction() as connection:
                    connection.execute("DELETE FROM verdicts WHERE item = ? AND assessor = ?", (latest.item, assessor))
            return latest

    def delete_all(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None
            if self.path:
                self.path.unlink(missing_ok=True)
                self.path.with_name(self.path.name + "-journal").unlink(missing_ok=True)
