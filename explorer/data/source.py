"""A user's file, on disk or in memory, and the table that is read from it."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self, TextIO

from explorer.core.errors import InputError

SAMPLE_BYTES = 1 << 18
SUPPORTED = "CSV, TSV, XLSX, JSON, JSON Lines, plain text, or a Reddit or X archive"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` reads the file afresh at each call. `notes` tell the user how it was understood."""

    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    open: Callable[[], BinaryIO]
    encoding: str | None = None

    @classmethod
    def of_path(cls, path: Path, encoding: str | None = None) -> Self:
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        return cls(path.name, lambda: path.open("rb"), encoding)

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> Self:
        return cls(name, lambda: io.BytesIO(content))

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(SAMPLE_BYTES)

    def text(self) -> TextIO:
        """The file as text, with every kind of line ending read as a line feed."""
        encoding, errors = (self.encoding, "replace") if self.encoding else _encoding(self.head())
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}.") from None
        return io.TextIOWrapper(self.open(), encoding, errors)

    def sample(self) -> str:
        with self.text() as file:
            sample = file.read(SAMPLE_BYTES)
        if len(re.findall(r"[\x00-\x08\x0e-\x19]", sample)) > max(2, len(sample) / 100) or sample.startswith("%PDF"):
            raise InputError(f"{self.name} is not a table or text. Give {SUPPORTED}.")
        return sample


def _legacy_handler(encoding: str) -> str:
    """Register a handler that reads the bytes which are not UTF-8 in a one-byte encoding; merged files mix the two."""

    def handle(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        byte = error.object[error.start : error.start + 1]
        return byte.decode(encoding, "ignore") or byte.decode("latin-1"), error.start + 1

    codecs.register_error(f"explorer-{encoding}", handle)
    return f"explorer-{encoding}"


_WINDOWS, _MAC = _legacy_handler("cp1252"), _legacy_handler("mac_roman")


def _encoding(head: bytes) -> tuple[str, str]:
    for mark, name in _BOMS:
        if head.startswith(mark):
            return name, "replace"
    for offset, name in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[offset::2].count(0) > len(head) / 4 > 2 * head[1 - offset :: 2].count(0):
            return name, "replace"
    stray = head.decode(errors="replace").count("\ufffd")
    # Posts are mostly English, where a few accents say too little for a detector; another script says enough.
    if stray > max(12, len(head) / 8):
        from charset_normalizer import from_bytes

        if best := from_bytes(head).best():
            return best.encoding, "replace"
    return "utf-8-sig", _MAC if re.search(rb"[a-zI]\xd5[a-z]", head) else _WINDOWS


def column_names(header: list[str]) -> list[str]:
    """Trimmed and distinct; a blank one is called by its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = base = cell.strip().strip("\ufeff") or f"column {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)
