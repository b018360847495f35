"""The Metrics tab: our results, the experiments, the study's published figures, and the user's own labelled posts."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError, InputError
from explorer.core.limits import MAX_PAGE_POSTS
from explorer.evaluation.results import Row, shipped
from explorer.methods.registry import get_method
from explorer.ui import charts
from explorer.ui.metric_views import Chart, MetricViews, caption
from explorer.ui.page import Action, Page, on, panel
from explorer.ui.privacy import take_upload
from explorer.ui.render import notice, render
from explorer.workflows.batch import at_most
from explorer.workflows.scoring import filled, method_row, read_gold, score_in_steps

PUBLISHED = {"Micro-F1": "F1", "True positives": "TPs", "ROUGE-L": "ROUGE", "BLEU": "BLEU", "Token F1": "TF1"}
OWN_DATA = (
    "Upload a table with a post and a label (1/0, yes/no, positive/control) a row, "
    "and optionally its evidence sentence."
)


def _trained_for(kind: str) -> str:
    """An experiment trains its own models, which need not be on the bases of the shipped ones."""
    bases = {f"{row.name} on {row.base_model}" for row in shipped(kind).scored() if row.family != "baseline"}
    return f"Trained anew for this chart: {', '.join(sorted(bases))}."


class MetricsTab:
    def __init__(self, page: Page, tab: gr.Tab) -> None:
        self.page = page
        with gr.Tabs():
            with gr.Tab("Our results"):
                panel(render("provenance", results=shipped("methods"), outside=shipped("outside").scored("test")))
                self.ours = MetricViews(live=False)
            with gr.Tab("Experiments") as experiments:
                self._experiments(experiments)
            with gr.Tab("Published") as published:
                self._published(published)
            with gr.Tab("Your own data"):
                self._own_data()
        on([tab.select], self.show_ours, None, self.ours.outputs)

    def show_ours(self) -> dict[Any, Any]:
        results = shipped("methods")
        return self.ours.update([row for row in results.rows if row.setting == "test"], results.scored("checks"))

    def _experiments(self, tab: gr.Tab) -> None:
        missing = "Not run for this release. The command symptom-explorer experiment {} runs it."
        views = {
            "settings": Chart(
                "Training on one source, testing on another",
                "Positive F1. A column names the training set, then the test set; M is both mixed. "
                "The test sets are small, so trust only large differences. " + _trained_for("settings"),
                charts.settings_grid,
                missing.format("settings"),
            ),
            "curve": Chart(
                "How many labels are needed",
                "Where a line flattens, more labelled posts help little. " + _trained_for("curve"),
                charts.learning_curves,
                missing.format("curve"),
            ),
        }

        def show() -> dict[Any, Any]:
            return {
                part: value
                for kind, view in views.items()
                for part, value in view.update(shipped(kind).scored()).items()
            }

        on([tab.select], show, None, [part for view in views.values() for part in view.outputs])

    def _published(self, tab: gr.Tab) -> None:
        text = (
            "As published by the study’s authors, with larger models, on other data (B is BDI-Sen, "
            "P is PsySym, M is both; "
            "training set first). They cannot be compared with ours. "
            "Answering “negative” every time has a micro-F1 of 0.83 here."
        )
        panel(caption("The study’s published figures", text))
        metric, plot = gr.Radio(list(PUBLISHED.items()), value="F1", label="Measure"), gr.Plot(show_label=False)
        on([tab.select, metric.input], charts.published_grid, metric, plot)

    def _own_data(self) -> None:
        with gr.Row():
            upload = gr.File(label="Labelled posts", height=150, elem_id="gold-file")
            with gr.Column():
                methods = self.page.method_picker()
                start = gr.Button("Score", variant="primary")
        self.status = panel(notice(OWN_DATA, "empty"), elem_id="own-status")
        self.own = MetricViews(live=True)
        loaded = on([upload.upload], self.load, upload, self.status)
        on([loaded.then], lambda: None, None, upload)
        on([start.click], self.score, methods, [self.status, *self.own.outputs], concurrency_limit=2)
        on([self.own.confusion.click], self.open_cell, None, self.own.posts)

    def load(self, path: str, request: gr.Request) -> str:
        visitor = self.page.visitors(request)
        visitor.gold = []
        try:
            source = take_upload(path)
            posts, notes = read_gold(source)
            visitor.gold = at_most(posts, MAX_PAGE_POSTS)
        except ExplorerError as error:
            return notice(str(error), "error")
        return notice(" ".join([f"{source.name}: {len(posts):,} posts.", *notes, "Press Score."]))

    def score(self, keys: list[str], request: gr.Request) -> Iterator[dict[Any, Any]]:
        visitor = self.page.visitors(request)
        gold, run = visitor.gold, visitor.run()
        if not gold or not keys:
            raise InputError("Upload labelled posts and tick a method first.")
        rows: list[Row] = []
        visitor.scores = {}
        for method in map(get_method, keys):
            for step in score_in_steps(method, gold, run):
                if isinstance(step, int):
                    yield {self.status: render("progress", done=step, total=len(gold), detail=method.name)}
                else:
                    visitor.scores[method.key] = step[0]
                    rows.append(filled(method_row(method, "test", run), *step))
        yield {self.status: notice(f"Scored on your {len(gold):,} posts."), **self.own.update(rows, rows)}

    def open_cell(self, request: gr.Request, event: gr.EventData) -> str:
        method, label, answer = Action.of(event).value.split()
        scores = self.page.visitors(request).scores.get(method)
        if not scores:
            raise InputError("Press Score again.")
        pairs = [
            (gold, got) for gold, got in scores.pairs if gold.positive == (label == "positive") and got.label == answer
        ]
        return render("pairs", pairs=pairs)
