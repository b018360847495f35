"""Reviews in and out: the study's three-column sheet, every verdict in full, and corrections as a labelled set."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from explorer.core.errors import InputError
from explorer.core.grounding import ground
from explorer.core.records import LabelledPost
from explorer.data.headers import named
from explorer.data.labelled import parse_label
from explorer.data.sheets import Cell, inert
from explorer.data.source import Source
from explorer.data.tables import open_table
from explorer.review.items import Item, Verdict, item_key
from explorer.review.store import ReviewStore

SHEET_COLUMNS = ("Post", "Explanation", "Relevant Explanation")
_WORDS = {"relevant": True, "not relevant": False, "irrelevant": False}


def sheet_rows(store: ReviewStore, assessor: str | None) -> Iterator[Sequence[Cell]]:
    """One assessor's sheet, or with None a blank one to hand out. It names no method."""
    own = {verdict.item: int(verdict.relevant) for verdict in store.verdicts() if verdict.assessor == assessor}
    yield SHEET_COLUMNS
    for key, item in store.items().items():
        yield item.text, item.explanation, own.get(key)


def verdict_rows(store: ReviewStore) -> Iterator[Sequence[Cell]]:
    items = store.items()
    yield (*SHEET_COLUMNS, "Assessor", "Methods", "Note", "Seconds")
    for verdict in store.verdicts():
        item = items[verdict.item]
        methods = "; ".join(item.methods)
        yield (
            item.text,
            item.explanation,
            int(verdict.relevant),
            verdict.assessor,
            methods,
            verdict.note,
            verdict.seconds,
        )


def _as_written(cell: str) -> str:
    """Without the apostrophe that our CSV puts before a formula."""
    return cell[1:] if cell and inert(cell[1:]) == cell else cell


def import_sheet(store: ReviewStore, source: Source, assessor: str) -> tuple[int, int]:
    """Add a sheet's explanations, and its verdicts under `assessor` unless it names its own. Return both counts."""
    table = open_table(source)
    wanted = (("post",), ("explanation",), ("relevantexplanation", "relevant"))
    if not all(named(table.columns, names) for names in wanted):
        raise InputError(
            f"{source.name} needs the columns {', '.join(SHEET_COLUMNS)}. It has: {', '.join(table.columns)}."
        )
    columns = [named(table.columns, names)[0] for names in wanted]
    earlier = {(verdict.item, verdict.assessor): verdict for verdict in store.verdicts()}
    items, verdicts = [], []
    for row in table.rows():
        post, explanation, mark = (_as_written(row.cells.get(column, "")) for column in columns)
        relevant = _WORDS.get(mark.strip().lower(), parse_label(mark))
        if row.problem or not post.strip() or not explanation.strip() or (mark.strip() and relevant is None):
            raise InputError(
                f"{source.name}, line {row.line}, needs a post, an explanation and 1, 0 or nothing. "
                "Nothing was imported."
            )
        key, found = item_key(post, explanation), ground(post, explanation.splitlines())
        methods = tuple(filter(None, row.cells.get("Methods", "").split("; ")))
        items.append((key, Item(post, found.spans, found.unmatched, methods)))
        if relevant is not None:
            name = _as_written(row.cells.get("Assessor", "")).strip() or assessor
            if not name:
                raise InputError("This sheet has verdicts. Type whose they are, then import it again.")
            seconds = row.cells.get("Seconds", "")
            time = float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
            fresh = Verdict(key, name, relevant, _as_written(row.cells.get("Note", "")), time)
            # The sheet has no room for a note or a correction, so those already given stay.
            verdicts.append(replace(earlier.get((key, name), fresh), relevant=relevant))
    if not items:
        raise InputError(f"{source.name} has no rows below its header.")
    store.add(items, verdicts)
    return len(items), len(verdicts)


def corrected_posts(store: ReviewStore) -> list[LabelledPost]:
    """A post for each that was corrected. Of several corrections, the latest stands."""
    items = store.items()
    latest = {items[v.item].text: (v.correction.spans, v.assessor) for v in store.verdicts() if v.correction}
    return [
        LabelledPost(
            f"review-{hashlib.sha256(text.encode()).hexdigest()[:10]}", text, bool(spans), spans, {"assessor": assessor}
        )
        for text, (spans, assessor) in latest.items()
    ]
