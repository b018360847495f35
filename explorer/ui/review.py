"""The Review tab: assessors judge explanations, blind to the method."""

import io
import time
from functools import partial
from typing import Any

import gradio as gr

from explorer.core.errors import InputError
from explorer.data.labelled import json_line
from explorer.data.sheets import WRITERS
from explorer.review import exchange
from explorer.review.agreement import by_method
from explorer.review.items import Verdict
from explorer.ui.page import Action, Page, on, panel
from explorer.ui.privacy import take_upload
from explorer.ui.render import notice, render
from explorer.ui.visitors import Visitor
from explorer.workflows import reviewing

KEPT = (
    "Starting a review or importing a sheet saves its posts’ text, and your verdicts, "
    "on this computer until you delete them."
)
HOSTED = "On this hosted app, reviews live in memory only. Download them before you reload or close the page."
EXPORTS = {
    "blank": "Blank sheet, to hand out",
    "own": "My sheet",
    "all": "All verdicts, with notes and times",
    "corrections": "Corrections, as a labelled set",
}


class ReviewTab:
    def __init__(self, page: Page, tab: gr.Tab) -> None:
        self.page = page
        panel(
            notice(
                "Judge whether a sample of the explanations in Batch is relevant. " + (HOSTED if page.hosted else KEPT)
            )
        )
        with gr.Row():
            name = gr.Textbox(label="Assessor’s name", scale=2, max_length=80)
            size = gr.Number(30, label="Sample size", precision=0, min_width=110)
            seed = gr.Number(0, label="Seed", precision=0, min_width=110)
        with gr.Row(elem_classes="se-actions"):
            start = gr.Button("Draw a sample and start", variant="primary", scale=0, min_width=270)
            resume = gr.Button("Continue saved review", scale=0, min_width=270)
            self.saved = panel(elem_id="saved")
        self.turn = panel(elem_id="turn")
        with gr.Accordion("Results (names the methods)", open=False):
            self.results = panel(elem_id="agreement")
        with gr.Accordion("Sheets, corrections and deleting", open=False):
            suffix = gr.Radio([("Excel", ".xlsx"), ("CSV", ".csv")], value=".xlsx", label="Format of sheets")
            with gr.Row():
                for what, label in EXPORTS.items():
                    on([gr.Button(label, size="md").click], partial(self.export, what), [name, suffix], page.download)
            with gr.Row():
                owner = gr.Textbox(label="Whose sheet is it?", info="Not needed for a blank sheet.", max_length=80)
                sheet = gr.File(label="Import a sheet", height=130, elem_id="sheet-file")
            with gr.Row(elem_classes="se-actions"):
                sure = gr.Checkbox(label="I want to delete every saved review and its posts")
                delete = gr.Button("Delete all reviews", variant="stop", scale=0, min_width=200)

        state = [self.saved, self.results]
        on([tab.select], self.refresh, None, state)
        on([start.click], self.start, [name, size, seed], [self.turn, *state])
        on([resume.click], self.resume, name, [self.turn, *state])
        on([self.turn.click], self.judge, None, [self.turn, *state])
        imported = on([sheet.upload], self.import_sheet, [sheet, owner], state)
        on([imported.then], lambda: None, None, sheet)
        on([delete.click], self.delete, sure, [sure, self.turn, *state])

    def _state(self, visitor: Visitor) -> tuple[str, str]:
        verdicts, items = visitor.reviews.verdicts(), visitor.reviews.items()
        saved = render(
            "saved",
            items=len(items),
            assessors=list(dict.fromkeys(v.assessor for v in verdicts)),
            verdicts=len(verdicts),
        )
        return saved, render("agreement", groups=by_method(items, verdicts))

    def refresh(self, request: gr.Request) -> tuple[str, str]:
        return self._state(self.page.visitors(request))

    def _next(self, visitor: Visitor, undone: Verdict | None = None) -> tuple[str, str, str]:
        turn = reviewing.next_turn(visitor.reviews, visitor.assessor)
        if not turn.total:
            raise InputError("There is no saved review. Draw a sample, or import a sheet.")
        undone = undone if undone and undone.item == turn.key else None
        visitor.shown_at = time.monotonic()
        sentences = reviewing.sentence_choices(turn.item, undone) if turn.item else []
        return render("review", turn=turn, sentences=sentences, undone=undone), *self._state(visitor)

    def _named(self, name: str, request: gr.Request) -> Visitor:
        if not name.strip():
            raise InputError("Type the assessor’s name first. Verdicts are saved under it.")
        visitor = self.page.visitors(request)
        visitor.assessor = name.strip()
        return visitor

    def start(self, name: str, size: int | None, seed: int | None, request: gr.Request) -> tuple[str, str, str]:
        visitor = self._named(name, request)
        if not size or size < 1:
            raise InputError("The sample size must be at least 1.")
        reviewing.add_sample(visitor.reviews, visitor.batch.results, size, seed or 0)
        return self._next(visitor)

    def resume(self, name: str, request: gr.Request) -> tuple[str, str, str]:
        return self._next(self._named(name, request))

    def judge(self, request: gr.Request, event: gr.EventData) -> tuple[str, str, str]:
        visitor, action = self.page.visitors(request), Action.of(event)
        if not visitor.assessor:
            raise InputError("Press Continue saved review to go on.")
        if action.name == "undo":
            return self._next(visitor, visitor.reviews.undo(visitor.assessor))
        seconds = time.monotonic() - visitor.shown_at
        reviewing.give_verdict(visitor.reviews, visitor.assessor, action.name == "relevant", action.form, seconds)
        return self._next(visitor)

    def export(self, what: str, name: str, suffix: str, request: gr.Request) -> str:
        store = self.page.visitors(request).reviews
        if what == "corrections":
            if not (posts := exchange.corrected_posts(store)):
                raise InputError("There are no corrections yet. Give some while you judge explanations.")
            return self.page.downloads.offer(
                "corrections.jsonl", "".join(json_line(p.to_record()) for p in posts).encode()
            )
        if not store.items():
            raise InputError("There is nothing to export. Draw a sample first.")
        if what == "own" and not any(verdict.assessor == name.strip() for verdict in store.verdicts()):
            raise InputError("There are no verdicts under this assessor’s name. Check the name at the top.")
        rows = (
            exchange.verdict_rows(store)
            if what == "all"
            else exchange.sheet_rows(store, name.strip() if what == "own" else None)
        )
        file = io.BytesIO()
        WRITERS[suffix](file, rows)
        return self.page.downloads.offer(f"review-{what}{suffix}", file.getvalue())

    def import_sheet(self, path: str, owner: str, request: gr.Request) -> tuple[str, str]:
        visitor = self.page.visitors(request)
        items, verdicts = exchange.import_sheet(visitor.reviews, take_upload(path), owner.strip())
        gr.Info(f"Explanations read: {items}. Verdicts read: {verdicts}.", title="Imported")
        return self._state(visitor)

    def delete(self, sure: bool, request: gr.Request) -> tuple[Any, ...]:
        if not sure:
            raise InputError("Tick the box to confirm. Deleting cannot be undone.")
        visitor = self.page.visitors(request)
        visitor.reviews.delete_all()
        return False, "", *self._state(visitor)
