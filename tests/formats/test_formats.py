"""What users stored with a release must open in every later one. The files beside this are never edited."""

import sqlite3
from pathlib import Path

from explorer.data import results
from explorer.data.labelled import read_labelled
from explorer.data.source import Source
from explorer.evaluation.results import read_results
from explorer.methods.manifest import read_manifest
from explorer.review.items import Correction, Verdict, item_key
from explorer.review.store import ReviewStore

HERE = Path(__file__).parent


def test_results():
    (result,) = results.read_results(Source.of_path(HERE / "results-1.jsonl"))
    assert result.lines() == (HERE / "results-1.jsonl").read_text(encoding="utf-8")


def test_labelled_sets():
    (post,) = read_labelled(HERE / "labelled-1.jsonl")
    assert (post.quotes, post.extra) == (["I cry."], {"split": "train"})


def test_reviews(tmp_path):
    sqlite3.connect(tmp_path / "r.sqlite").executescript((HERE / "reviews-1.sql").read_text(encoding="utf-8"))
    store = ReviewStore(tmp_path / "r.sqlite")
    assert store.items()["k"].explanation == "I cry."
    assert store.verdicts() == [Verdict("k", "A", False, "a film", 3.5, Correction(()))]
    assert item_key("I cry.", "I cry.") == "41caea61e990ca1e"


def test_experiments():
    assert read_results(HERE / "experiment-1.json").scored()[0].size == 100


def test_checkpoints():
    trained = read_manifest(HERE).trained
    assert (trained.recipe.window, trained.calibration.slope) == (32, 1.5)
