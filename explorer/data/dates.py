"""Dates as exports and spreadsheets write them. Day and month are never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

DateOrder = Literal["day-first", "month-first"]

_NUMERIC = re.compile(r"\s*(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b")
_UNIX_EPOCH, _SPREADSHEET_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_YEARS = range(1980, 2200)


def order_evidence(values: Iterable[str]) -> tuple[set[DateOrder], str | None]:
    """The orders that some date proves, and one date that could be read either way."""
    proven: set[DateOrder] = set()
    doubtful = None
    for match in filter(None, map(_NUMERIC.match, values)):
        first, second = int(match.group(1)), int(match.group(2))
        if first > 12 >= second:
            proven.add("day-first")
        elif second > 12 >= first:
            proven.add("month-first")
        elif first != second:
            doubtful = doubtful or match.group().strip()
    return proven, doubtful


def parse_date(value: str, order: DateOrder | None) -> datetime | None:
    """The time as written, without its zone; None if it is no whole date, or needs an order that is not known."""
    with suppress(ValueError, OverflowError):
        date = _parse(value.strip(), order)
        if date and date.year in _YEARS:
            return date.replace(tzinfo=None)
    return None


def _parse(value: str, order: DateOrder | None) -> datetime | None:
    if not value or len(value) > 80:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(value.removesuffix(" UTC"))
    if re.fullmatch(r"\d+([.,]\d+)?", value):
        number = float(value.replace(",", "."))
        if 30_000 < number < 80_000:
            return _SPREADSHEET_EPOCH + timedelta(days=number)
        return _UNIX_EPOCH + timedelta(seconds=number / 1000 if number > 1e11 else number)
    proven, doubtful = order_evidence([value])
    if doubtful and not order:
        return None
    from dateutil import parser

    day_first = bool(_NUMERIC.match(value)) and next(iter(proven), order) == "day-first"
    # A date that lacks a part would take it from the default, and so comes out differently under two defaults.
    one, other = (
        parser.parse(value, default=default, dayfirst=day_first, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    return one if one == other else None
