import os
import sqlite3
from types import SimpleNamespace

import gradio as gr
import pytest

from explorer.core.errors import ExplorerError
from explorer.review.items import Item
from explorer.review.store import ReviewStore
from explorer.ui import privacy, visitors
from explorer.ui.app import is_loopback
from explorer.ui.page import worded


@pytest.mark.parametrize(
    ("host", "local"),
    [("127.0.0.1", True), ("localhost", True), ("[::1]", True), ("0.0.0.0", False), ("clinic.example", False)],
)
def test_only_loopback_is_not_hosted(host, local):
    assert is_loopback(host) is local


def test_an_unexpected_error_does_not_quote_the_post():
    with pytest.raises(gr.Error) as shown, worded():
        raise ValueError("the post's text")
    assert "post's text" not in shown.value.message and not shown.value.print_exception


def test_a_download_works_once():
    downloads = privacy.Downloads()
    token = downloads.offer("a.csv", b"rows").rpartition("/")[2]
    assert downloads.response(token).body == b"rows" and downloads.response(token).status_code == 404


def test_uploads_that_nothing_took_are_removed(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).touch()
    os.utime(tmp_path / "old", (0, 0))
    privacy.remove_stale_uploads(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_a_closed_page_stops_its_work_and_is_forgotten(monkeypatch):
    monkeypatch.setattr(visitors, "CLOSED_SECONDS", -1)
    everyone, request = visitors.Visitors(hosted=True), SimpleNamespace(session_hash="one")
    visitor = everyone(request)
    run = visitor.run()
    everyone.leave(request)
    everyone.forget_expired()
    assert run.cancel.is_set() and everyone(request) is not visitor


def test_a_full_disk_is_named_and_loses_no_review(tmp_path):
    store = ReviewStore(tmp_path / "reviews.sqlite")
    store.add([("kept", Item("I cry.", ()))])
    store._connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(ExplorerError, match="disk is full"):
        store.add([("large", Item("x" * 100_000, ()))])
    assert sqlite3.connect(store.path).execute("SELECT key FROM items").fetchall() == [("kept",)]
