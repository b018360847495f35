"""The Explore tab: one post, side by side across methods. Also the `/explain` endpoint."""

import json
from collections.abc import Iterator
from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError, InputError
from explorer.core.records import Post, Prediction
from explorer.core.settings import bundled
from explorer.data.results import Result
from explorer.methods.base import Run
from explorer.methods.registry import DEFAULT, get_method
from explorer.ui.page import Page, on, panel, sensitivity_picker, worded
from explorer.ui.render import notice, render
from explorer.ui.reports import report
from explorer.workflows.batch import explain_post, side_by_side, with_default

# Ticked beside the default. Each further method downloads a base model, so those are left to the user.
STUDY_BEST = "wt5"
EMPTY = "Paste a post or choose an example. The answer and its evidence will appear here."


class ExploreTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        text = gr.Textbox(label="Post", placeholder="Paste a social-media post, in English", lines=4, max_lines=14)
        examples = json.loads((bundled("assets") / "examples.json").read_bytes())
        with gr.Row(elem_classes="se-examples"):
            panel('<div class="se"><p class="se-soft">Invented examples:</p></div>')
            buttons = [(gr.Button(title, size="sm"), post) for title, post in examples.items()]
        with gr.Row():
            methods, sensitivity = page.method_picker(STUDY_BEST), sensitivity_picker()
        with gr.Row(elem_classes="se-actions"):
            analyse = gr.Button("Analyse", variant="primary", scale=0, min_width=180)
            page.setup_line()
        answer = panel(notice(EMPTY, "empty"), elem_id="answer")

        inputs = [text, methods, sensitivity]
        on([analyse.click, text.submit], self.analyse, inputs, answer, trigger_mode="always_last")
        for button, post in buttons:
            filled = on([button.click], lambda post=post: post, None, text)
            on([filled.then], self.analyse, inputs, answer)
        on([answer.click], self.save_report, None, page.download)
        gr.api(self.explain, api_name="explain")

    def analyse(self, text: str, keys: list[str], sensitivity: str, request: gr.Request) -> Iterator[str]:
        visitor = self.page.visitors(request)
        visitor.explored = None
        try:
            methods = with_default(keys)
            for state in side_by_side(text or "", methods, visitor.run(sensitivity)):
                done = tuple(each for each in state.values() if isinstance(each, Prediction))
                # The answer waits for the default method, without which it could say nothing of suicidal thoughts,
                # and for one that was ticked.
                ready = isinstance(state[DEFAULT], Prediction) and any(each.method in keys for each in done)
                visitor.explored = result = Result(1, Post("1", text), done) if done else None
                urgent = result and result.at_risk
                cards = {key: each for key, each in state.items() if key in keys}
                yield render(
                    "explore", result=result if ready or urgent else None, cards=cards, finished=len(done) == len(state)
                )
        except ExplorerError as error:
            yield notice(str(error), "error")

    def save_report(self, request: gr.Request) -> str:
        result = self.page.visitors(request).explored
        if not result:
            raise InputError("Analyse the post again, then download its report.")
        return self.page.downloads.offer("post-report.html", report([result]).encode())

    def explain(self, text: str, methods: list[str]) -> list[dict[str, Any]]:
        """Read one post with each method, and return a record for each."""
        with worded():
            keys = [methods] if isinstance(methods, str) else methods or [DEFAULT]
            if not isinstance(text, str) or not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
                raise InputError("Give the post as text, and the methods as a list of keys.")
            chosen = [get_method(key) for key in dict.fromkeys(keys)]
            return [explain_post(text, method, Run(hosted=self.page.hosted)).to_record() for method in chosen]
