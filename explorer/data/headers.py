"""What columns are usually called, and finding the header among a table's first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

# In order of preference.
TEXT_NAMES = (
    "text", "fulltext", "selftext", "posttext", "body", "post", "content", "message", "tweet", "tweettext", "comment",
    "commenttext", "commentbody", "postbody", "postcontent", "questiontext", "caption", "sentence", "entry", "posts",
    "tweets", "comments", "messages",
)  # fmt: skip
TITLE_NAMES = ("title", "posttitle", "questiontitle")
ID_NAMES = ("id", "idstr", "postid", "tweetid", "commentid", "messageid", "questionid")
AUTHOR_NAMES = (
    "author", "username", "user", "screenname", "userscreenname", "authorname", "authorid", "userid", "patient",
    "patientid", "participant", "participantid", "subject", "subjectid", "writer", "handle", "client", "person",
)  # fmt: skip
DATE_NAMES = (
    "date", "createdutc", "createdat", "created", "timestamp", "datetime", "posted", "postedat", "postdate",
    "dateposted", "time", "day",
)  # fmt: skip
_KNOWN = {*TEXT_NAMES, *TITLE_NAMES, *ID_NAMES, *AUTHOR_NAMES, *DATE_NAMES, "label"}

HEADER_SEARCH_ROWS = 30


def simple(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def named(columns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that have one of these names, in the names' order."""
    return sorted((column for column in columns if simple(column) in names), key=lambda c: names.index(simple(c)))


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The header's position, below any title; None if the rows start with data."""
    top = rows[:HEADER_SEARCH_ROWS]
    widths = Counter(filled(row) for row in rows if filled(row))
    if not widths:
        return None
    usual = widths.most_common(1)[0][0]
    labels = [at for at, row in enumerate(top) if filled(row) and all(map(_could_be_name, row))]
    known = {at: sum(simple(cell) in _KNOWN for cell in top[at]) for at in labels}
    # Rows above a header are titles and notes. If they look like the rest of the table, they are data.
    first_data = next((at for at, row in enumerate(top) if at not in labels and filled(row) >= max(usual, 3)), len(top))
    candidates = [
        at for at in labels if known[at] and at <= first_data and (filled(top[at]) > 1 or _is_titled(top, at))
    ]
    if candidates:
        return max(candidates, key=lambda at: (named(top[at], TEXT_NAMES) != [], known[at], filled(top[at]), -at))
    first = next(at for at, row in enumerate(rows) if filled(row) >= usual)
    return first if usual > 1 and first in labels and len(rows) > first + 1 and not _like_data(rows, first) else None


def _is_titled(rows: Sequence[Sequence[str]], at: int) -> bool:
    """A lone word such as "post" is a header only at the top, or under a title and an empty row."""
    above = sum(bool(filled(row)) for row in rows[:at])
    return above <= 1 or (above <= 3 and not filled(rows[at - 1]))


def _could_be_name(cell: str) -> bool:
    cell = cell.strip()
    is_value = re.fullmatch(r"[\d\W]+", cell) or cell.endswith((".", "!")) or re.match(r"(?i)i\b\W", cell)
    return len(cell) <= 60 and (len(cell.split()) <= 4 or cell.endswith("?")) and not is_value


def _like_data(rows: Sequence[Sequence[str]], first: int) -> bool:
    """Whether a row's cells come again further down, or hold digits as ids do."""
    below = {cell for row in rows[first + 1 :] for cell in row if cell}
    return any(cell in below for cell in rows[first]) or bool(re.search(r"\d", rows[first][0]))
