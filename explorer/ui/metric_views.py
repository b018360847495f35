"""A set of charts and tables of scored methods, each with a sentence on how to read it."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from explorer.evaluation.results import Row, shown
from explorer.ui import charts
from explorer.ui.page import panel
from explorer.ui.render import render

Draw = Callable[[Sequence[Row]], Any]

COLUMNS = {
    "micro_f1": "Micro-F1",
    "true_positives": "TPs",
    "precision": "Precision",
    "recall": "Recall",
    "positive_f1": "Positive F1",
    "span_f1": "Span F1",
    "rouge_l": "ROUGE-L",
    "bleu": "BLEU",
    "token_f1": "Token F1",
    "hallucination_rate": "Unmatched quotes",
    "no_answer": "No answer",
}


def caption(title: str, text: str) -> str:
    return render("caption", title=title, text=text)


class Chart:
    """A plot under its caption. With nothing to draw it is hidden, or says `missing`."""

    def __init__(self, title: str, text: str, draw: Draw, missing: str = "") -> None:
        self.title, self.text, self.draw, self.missing = title, text, draw, missing
        self.caption, self.plot = panel(), gr.Plot(show_label=False, visible=False)
        self.outputs = [self.caption, self.plot]

    def update(self, rows: Sequence[Row]) -> dict[Any, Any]:
        figure = self.draw(rows)
        words = self.text if figure else self.missing
        return {
            self.caption: caption(self.title, words) if words else "",
            self.plot: gr.Plot(figure, visible=bool(figure)),
        }


class MetricViews:
    """`live` makes the cells of the confusion matrices open their posts."""

    def __init__(self, live: bool) -> None:
        self.live = live
        board = Chart(
            "Which method does best",
            "Further right is better. The whiskers are 95% intervals: where they overlap much, "
            "the order is not certain.",
            charts.leaderboard,
        )
        self.confusion, self.posts = panel(elem_id="own-confusion" if live else None), panel()
        self.charts = [
            board,
            Chart("Quality against speed", "Higher and further left is better.", charts.speed),
            Chart(
                "Each symptom",
                "Recall is the share of posts with the symptom where it was named; "
                "precision is how often naming it was "
                "right. In brackets is the number of such posts: trust little that rests on a few.",
                charts.symptoms,
            ),
            Chart(
                "Can the score be trusted",
                "On the dotted line, a score of 0.8 is right eight times in ten.",
                charts.reliability,
            ),
            Chart(
                "Agreement between methods",
                "The share of posts that two methods label alike. They learned from the same labels, "
                "so it is not confirmation.",
                charts.between_methods,
            ),
        ]
        self.checks = Chart(
            "Behaviour checks",
            "The share right on short model-written posts of each kind, with their number. "
            "A risk post is right only if suicidal thoughts are named, which only the tagger does.",
            charts.checks,
        )
        self.table = panel()
        self.outputs = [
            self.confusion,
            self.posts,
            self.table,
            *(o for c in (*self.charts, self.checks) for o in c.outputs),
        ]

    def update(self, rows: Sequence[Row], checks: Sequence[Row]) -> dict[Any, Any]:
        scored = [row for row in rows if row.figures]
        how = "Rows are the labels and columns the method’s answers, so the diagonal is right."
        return {
            **{component: value for chart in self.charts for component, value in chart.update(scored).items()},
            **self.checks.update(checks),
            self.confusion: caption(
                "Where each goes wrong", how + (" Choose a cell to read its posts." if self.live else "")
            )
            + render("confusion", rows=[row for row in scored if row.method != "always-negative"], live=self.live),
            self.posts: "",
            self.table: caption(
                "All figures", "ROUGE-L, BLEU and token F1 are on true positives only, as in the study."
            )
            + render("figures", rows=rows, columns=COLUMNS, shown=shown),
        }
