"""The Batch tab's first half: load a file, check how it was read, and run methods over it."""

import time
from collections.abc import Iterator
from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError, InputError, describe
from explorer.core.limits import MAX_PAGE_POSTS, MAX_UPLOAD_MB
from explorer.data.dates import DateOrder
from explorer.data.posts import ROLES, Columns, PostFile
from explorer.data.results import is_results_file, read_results
from explorer.data.source import SUPPORTED
from explorer.ui.batch_results import ResultViews
from explorer.ui.page import Page, on, panel, sensitivity_picker
from explorer.ui.privacy import take_upload
from explorer.ui.render import notice, render
from explorer.ui.visitors import Batch
from explorer.workflows.batch import at_most, run_posts, time_left, with_default
from explorer.workflows.catalogue import is_installed

PREVIEW_POSTS = 3
REFRESH_SECONDS = 0.5
CONCURRENT_BATCHES = 2
EMPTY = f"Give {SUPPORTED}, up to {MAX_UPLOAD_MB} MB. A saved results file opens with no model run."


class BatchTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        # It folds away when there are results, so that they come first.
        with gr.Accordion("Posts to read") as self.inputs:
            with gr.Row():
                upload = gr.File(label="File of posts", height=150, elem_id="batch-file")
                with gr.Column():
                    pasted = gr.Textbox(
                        label="Or paste several posts",
                        placeholder="One a line, or with empty lines between them",
                        lines=2,
                        max_lines=6,
                    )
                    use_pasted = gr.Button("Use these posts", size="md")
            self.preview = panel(notice(EMPTY, "empty"), elem_id="preview")
            with gr.Column(visible=False) as self.setup:
                orders = [("Day first (31/12)", "day-first"), ("Month first (12/31)", "month-first")]
                self.order = gr.Radio(orders, label="How are the dates written?", visible=False)
                with gr.Accordion("Change the columns", open=False), gr.Row():
                    self.columns = [
                        gr.Dropdown([], label=f"{role.capitalize()} column", min_width=120, interactive=True)
                        for role in ROLES
                    ]
                with gr.Row():
                    methods, sensitivity = page.method_picker(), sensitivity_picker()
                with gr.Row(elem_classes="se-actions"):
                    self.start = gr.Button("Analyse all", variant="primary", scale=0, min_width=180)
                    self.stop = gr.Button("Stop", visible=False, scale=0, min_width=180)
                    page.setup_line()
        self.status = panel(elem_id="batch-status")
        self.views = views = ResultViews(page, self.inputs)

        loaded = [self.preview, self.setup, self.order, self.status, *self.columns]
        uploaded = on([upload.upload], self.load_file, upload, [*loaded, *views.outputs])
        on([uploaded.then], lambda: None, None, upload)
        on([use_pasted.click], self.load_pasted, pasted, loaded)
        on([each.input for each in (self.order, *self.columns)], self.remap, [self.order, *self.columns], loaded)
        running = [self.status, self.start, self.stop, *views.outputs]
        ended = on(
            [self.start.click], self.analyse, [methods, sensitivity], running, concurrency_limit=CONCURRENT_BATCHES
        )
        on([ended.then], lambda: (gr.Button(visible=True), gr.Button(visible=False)), None, [self.start, self.stop])
        on([self.stop.click], self.cancel, queue=False)

    def _failed(self, error: Exception) -> dict[Any, Any]:
        return {self.preview: notice(describe(error), "error"), self.setup: gr.Column(visible=False)}

    def load_file(self, path: str, request: gr.Request) -> dict[Any, Any]:
        batch = self.page.visitors(request).batch
        try:
            source = take_upload(path)
            if source.head().lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and is_results_file(source):
                batch.show(source.name, at_most(read_results(source), MAX_PAGE_POSTS), None)
                opened = notice("These are saved results, so no model was run.")
                return {
                    self.preview: opened,
                    self.setup: gr.Column(visible=False),
                    self.status: "",
                    **self.views.reset(batch),
                }
            return self._use(batch, PostFile.open(source))
        except ExplorerError as error:
            return self._failed(error)

    def load_pasted(self, text: str, request: gr.Request) -> dict[Any, Any]:
        try:
            if len(text) > MAX_UPLOAD_MB * 10**6:
                raise InputError(f"The pasted text is over the limit of {MAX_UPLOAD_MB} MB.")
            return self._use(self.page.visitors(request).batch, PostFile.pasted(text))
        except ExplorerError as error:
            return self._failed(error)

    def remap(self, request: gr.Request, order: DateOrder | None, *columns: str | None) -> dict[Any, Any]:
        batch = self.page.visitors(request).batch
        if not batch.file:
            raise InputError("Load the file again.")
        try:
            chosen = Columns(*(column or "" for column in columns))
            changed = self._use(batch, PostFile.of_table(batch.file.name, batch.file.table, chosen, order))
        except ExplorerError as error:
            batch.posts = []
            return {self.preview: notice(str(error), "error")}
        return {self.preview: changed[self.preview], **({} if order else {self.order: changed[self.order]})}

    def _use(self, batch: Batch, file: PostFile) -> dict[Any, Any]:
        batch.posts, batch.file = at_most(file.posts(), MAX_PAGE_POSTS), file
        batch.job = None
        names = [(name, name) for name in file.table.columns]
        return {
            self.preview: render("preview", file=file, posts=batch.posts[:PREVIEW_POSTS], total=len(batch.posts)),
            self.setup: gr.Column(visible=True),
            self.order: gr.Radio(value=None, visible=bool(file.doubtful_date)),
            self.status: "",
            **{
                box: gr.Dropdown(
                    choices=names if role == "text" else [("None", ""), *names], value=getattr(file.columns, role)
                )
                for role, box in zip(ROLES, self.columns, strict=True)
            },
        }

    def cancel(self, request: gr.Request) -> None:
        self.page.visitors(request).batch.cancel.set()

    def analyse(self, keys: list[str], sensitivity: str, request: gr.Request) -> Iterator[dict[Any, Any]]:
        visitor = self.page.visitors(request)
        batch, methods = visitor.batch, with_default(keys)
        posts, file = batch.posts, batch.file
        if not file or not posts:
            raise InputError("Load a file, and choose its text column, first.")
        run = visitor.run(sensitivity)
        job = [(method.key, method.model_name(run)) for method in methods], sensitivity
        if batch.job != job or len(batch.results) == len(posts):
            batch.show(file.name, [], job)
        results, batch.cancel = batch.results, run.cancel
        first, began, shown = len(results), time.monotonic(), 0.0
        detail = "starting" if all(map(is_installed, methods)) else "downloading a base model first"
        waiting = render("progress", done=first, total=len(posts), detail=detail)
        yield {
            self.status: waiting,
            self.start: gr.Button(visible=False),
            self.stop: gr.Button(visible=True),
            **self.views.hide(),
        }
        for result in run_posts(posts[first:], methods, run, first):
            results.append(result)
            if (now := time.monotonic()) - shown > REFRESH_SECONDS:
                shown, left = now, time_left(len(results) - first, len(posts) - first, now - began)
                yield {self.status: render("progress", done=len(results), total=len(posts), detail=left)}
        stopped = (
            f"Stopped after {len(results):,} of {len(posts):,} posts. What is done is kept; "
            "Analyse all goes on from there."
        )
        yield {
            self.status: notice(stopped) if len(results) < len(posts) else "",
            **self.views.reset(batch, whole=len(results) == len(posts)),
        }
