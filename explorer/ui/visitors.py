"""What the app holds for each open page. It is in memory only, and is dropped soon after the page closes."""

import threading
import time
from dataclasses import dataclass, field
from datetime import date
from weakref import WeakSet

import gradio as gr

from explorer.core.records import LabelledPost, Post
from explorer.core.settings import data_folder
from explorer.data.posts import PostFile
from explorer.data.results import Result
from explorer.evaluation.metrics import Scores
from explorer.methods.base import Run, Server
from explorer.review.store import ReviewStore
from explorer.workflows.browse import Query

# A dropped connection looks like a closed page, so there is time to come back.
CLOSED_SECONDS = 15 * 60
IDLE_SECONDS = 12 * 3600


@dataclass
class Batch:
    """`job` identifies the run that made `results`, so that a stopped one can go on. `dismissed` is in order."""

    file: PostFile | None = None
    posts: list[Post] = field(default_factory=list)
    job: object = None
    cancel: threading.Event = field(default_factory=threading.Event)
    name: str = ""
    results: list[Result] = field(default_factory=list)
    dismissed: dict[str, None] = field(default_factory=dict)
    query: Query = field(default_factory=Query)
    page: int = 1
    point: tuple[str, date] | None = None

    def show(self, name: str, results: list[Result], job: object) -> None:
        self.name, self.results, self.job = name, results, job
        self.dismissed, self.page, self.point = {}, 1, None


@dataclass
class Visitor:
    hosted: bool
    reviews: ReviewStore
    servers: dict[str, Server] = field(default_factory=dict)
    agreed_downloads: set[str] = field(default_factory=set)
    explored: Result | None = None
    batch: Batch = field(default_factory=Batch)
    gold: list[LabelledPost] = field(default_factory=list)
    scores: dict[str, Scores] = field(default_factory=dict)
    assessor: str = ""
    shown_at: float = 0.0
    expires: float = 0.0
    running: WeakSet[threading.Event] = field(default_factory=WeakSet)

    def run(self, sensitivity: str = "balanced") -> Run:
        """A run that stops when the page closes."""
        run = Run(sensitivity, self.hosted, dict(self.servers), frozenset(self.agreed_downloads))
        self.running.add(run.cancel)
        return run

    def stop(self) -> None:
        for cancel in list(self.running):
            cancel.set()


class Visitors:
    def __init__(self, hosted: bool) -> None:
        self.hosted = hosted
        self._saved_reviews = None if hosted else ReviewStore(data_folder() / "reviews.sqlite")
        self._by_page: dict[str, Visitor] = {}
        self._lock = threading.Lock()

    def new(self) -> Visitor:
        return Visitor(self.hosted, self._saved_reviews or ReviewStore(None))

    def __call__(self, request: gr.Request) -> Visitor:
        if not request.session_hash:
            return self.new()
        with self._lock:
            visitor = self._by_page.get(request.session_hash) or self._by_page.setdefault(
                request.session_hash, self.new()
            )
            visitor.expires = time.monotonic() + IDLE_SECONDS
            return visitor

    def leave(self, request: gr.Request) -> None:
        if visitor := self._by_page.get(request.session_hash):
            visitor.expires = time.monotonic() + CLOSED_SECONDS
            visitor.stop()

    def stop_all(self) -> None:
        for visitor in list(self._by_page.values()):
            visitor.stop()

    def forget_expired(self) -> None:
        with self._lock:
            self._by_page = {page: each for page, each in self._by_page.items() if each.expires > time.monotonic()}
