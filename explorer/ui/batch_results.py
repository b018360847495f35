"""The Batch tab's second half: the posts, a person at a glance, the course over time, charts and exports."""

import io
from datetime import date
from functools import partial
from typing import Any

import gradio as gr

from explorer.core.errors import InputError
from explorer.core.symptoms import SYMPTOMS
from explorer.data.exports import write_results
from explorer.ui.page import Action, Page, on, panel
from explorer.ui.render import render
from explorer.ui.reports import report
from explorer.ui.visitors import Batch
from explorer.workflows import browse, person
from explorer.workflows.batch import tokens_used

MAX_AUTHORS = 5000
RISK_QUOTES = 20
EXPORTS = {".csv": "Download CSV", ".xlsx": "Download Excel", ".jsonl": "Save results to reopen (JSON Lines)"}


class ResultViews:
    def __init__(self, page: Page, inputs: gr.Accordion) -> None:
        self.page, self.inputs = page, inputs
        with gr.Column(visible=False) as self.frame:
            self.totals = panel(elem_id="totals")
            self.author = gr.Dropdown([("Everyone", "")], value="", label="Author")
            with gr.Tabs() as self.tabs:
                with gr.Tab("Posts", id="posts", render_children=True):
                    self._filters()
                    self.posts = panel(elem_id="posts")
                with gr.Tab("At a glance", id="summary", render_children=True):
                    self.period = gr.Radio(
                        [("All time", "all"), ("Last two weeks", "recent")], value="all", label="Period"
                    )
                    self.summary = panel(elem_id="summary")
                with gr.Tab("Over time", id="timeline", render_children=True):
                    self.unit = gr.Radio([("By week", "week"), ("By month", "month")], value="week", label="Step")
                    self.timeline = panel(elem_id="timeline")
                with gr.Tab("Charts", id="charts", render_children=True):
                    self.charts = panel(elem_id="charts")
            with gr.Row():
                for suffix, label in EXPORTS.items():
                    on([gr.Button(label, size="md").click], partial(self.export, suffix), None, page.download)

        query = [self.showing, self.symptom, self.author, self.score, self.order]
        about, course = [self.author, self.period, self.unit], [self.summary, self.timeline]
        self.outputs = [
            inputs,
            self.frame,
            self.totals,
            self.tabs,
            self.posts,
            self.charts,
            *course,
            *query,
            self.period,
            self.unit,
        ]
        on([each.input for each in query], self.filter, query, self.posts, trigger_mode="always_last")
        on([self.posts.click], self.on_post, query, [self.posts, page.download], trigger_mode="always_last")
        on([each.input for each in about], self.change_person, about, course, trigger_mode="always_last")
        on(
            [self.summary.click, self.timeline.click],
            self.on_quote,
            about,
            [*course, self.totals, self.charts, page.download],
            trigger_mode="multiple",
        )

    def _filters(self) -> None:
        box = partial(gr.Dropdown, filterable=False, min_width=150)
        with gr.Row():
            self.showing = box([(label, key) for key, (label, _) in browse.SHOWING.items()], value="all", label="Show")
            self.symptom = box([("Any", ""), *((s.name, s.key) for s in SYMPTOMS.values())], value="", label="Symptom")
            self.score = box([("Any", 0), *((f"{n}% or more", n) for n in (20, 50, 80, 95))], value=0, label="Score")
            self.order = box(
                [(label, key) for key, (label, _) in browse.ORDERS.items()],
                value="risk",
                label="Sort by",
                min_width=280,
            )

    def hide(self) -> dict[Any, Any]:
        return {self.frame: gr.Column(visible=False)}

    def reset(self, batch: Batch, whole: bool = True) -> dict[Any, Any]:
        """Every view of new results. One author's file opens on its summary."""
        results = batch.results
        if not results:
            return self.hide()
        names, sole = browse.authors(results), person.sole_author(results)
        choices = [(sole, sole)] if sole else [("Everyone", ""), *((name, name) for name in names[:MAX_AUTHORS])]
        unit = person.fitting_unit(results)
        return {
            self.inputs: gr.Accordion(label="Read another file, or change the methods", open=not whole),
            self.frame: gr.Column(visible=True),
            self.tabs: gr.Tabs(selected="summary" if sole else "posts"),
            self.author: gr.Dropdown(choices=choices, value=sole, visible=len(choices) > 1),
            self.showing: "all",
            self.symptom: "",
            self.score: 0,
            self.order: "risk",
            self.period: gr.Radio(value="all", visible=any(result.post.date for result in results)),
            self.unit: unit,
            self.posts: self._posts(batch, browse.Query(author=sole)),
            **self._course(batch, sole, "all", unit),
            **self._counts(batch),
        }

    def _batch(self, request: gr.Request) -> Batch:
        batch = self.page.visitors(request).batch
        if not batch.results:
            raise InputError("These results are no longer in memory. Analyse the file again, or open saved results.")
        return batch

    def _posts(self, batch: Batch, query: browse.Query, opened: int = 0) -> str:
        batch.query = query
        return render("posts", page=browse.page_of(batch.results, query, batch.page), opened=opened)

    def filter(self, request: gr.Request, *query: Any) -> Any:
        batch = self._batch(request)
        # A dropdown also reports input when the focus only passes through it.
        if browse.Query(*query) == batch.query:
            return gr.skip()
        batch.page = 1
        return self._posts(batch, browse.Query(*query))

    def on_post(self, request: gr.Request, event: gr.EventData, *query: Any) -> tuple[Any, Any]:
        batch, action = self._batch(request), Action.of(event)
        number = int(action.value)
        if action.name == "report":
            content = report([batch.results[number - 1]])
            return gr.skip(), self.page.downloads.offer("post-report.html", content.encode())
        if action.name == "page":
            batch.page = number
        return self._posts(batch, browse.Query(*query), number if action.name == "open" else 0), gr.skip()

    def _course(self, batch: Batch, author: str, period: str, unit: str) -> dict[Any, Any]:
        summary = person.summarise(batch.results, author, period == "recent", batch.dismissed)
        timeline = person.timeline(batch.results, author, unit, batch.dismissed)
        quotes = person.quotes_at(batch.results, author, unit, batch.dismissed, *batch.point) if batch.point else []
        return {
            self.summary: render("summary", summary=summary, live=True, limit=RISK_QUOTES),
            self.timeline: render("timeline", timeline=timeline, point=batch.point, quotes=quotes),
        }

    def _counts(self, batch: Batch) -> dict[Any, Any]:
        overview = browse.overview(batch.results, batch.dismissed)
        tokens = tokens_used(prediction for result in batch.results for prediction in result.predictions)
        return {
            self.totals: render("totals", name=batch.name, overview=overview, tokens=tokens),
            self.charts: render("overview", overview=overview),
        }

    def change_person(self, author: str, period: str, unit: str, request: gr.Request) -> dict[Any, Any]:
        batch = self._batch(request)
        batch.point = None
        return self._course(batch, author, period, unit)

    def on_quote(self, author: str, period: str, unit: str, request: gr.Request, event: gr.EventData) -> dict[Any, Any]:
        batch, action = self._batch(request), Action.of(event)
        if action.name == "report":
            summary = person.summarise(batch.results, author, period == "recent", batch.dismissed)
            content = report(
                person.of_author(batch.results, author), summary, person.evidence_posts(batch.results, summary)
            )
            return {self.page.download: self.page.downloads.offer("summary-report.html", content.encode())}
        if action.name == "dismiss":
            batch.dismissed[action.value] = None
        elif action.name == "restore" and batch.dismissed:
            batch.dismissed.popitem()
        elif action.name == "point":
            symptom, day = action.value.split()
            batch.point = symptom, date.fromisoformat(day)
        return {**self._course(batch, author, period, unit), **self._counts(batch)}

    def export(self, suffix: str, request: gr.Request) -> str:
        results, file = self._batch(request).results, io.BytesIO()
        write_results(file, suffix, lambda: results)
        return self.page.downloads.offer(f"results{suffix}", file.getvalue())
