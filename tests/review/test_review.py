import io
import sqlite3

import pytest

from explorer.core.errors import InputError
from explorer.data.sheets import WRITERS
from explorer.data.source import Source
from explorer.review import exchange
from explorer.review.agreement import ALL_METHODS, agreement, by_method, fleiss_kappa
from explorer.review.items import Verdict
from explorer.review.store import ReviewStore
from explorer.workflows.reviewing import add_sample, give_verdict, next_turn
from tests.fakes import FakeMethod, results_of

RESULTS = results_of(
    "=1+1 I cry.\nIt rains.",
    "I cry again.",
    "I may die.",
    "Fine.",
    methods=[FakeMethod("a"), FakeMethod("b", [("cry", "crying")])],
)


@pytest.fixture
def store(tmp_path):
    store = ReviewStore(tmp_path / "reviews.sqlite")
    add_sample(store, RESULTS, 10, seed=0)
    return store


def judge(store, name, relevant, **form):
    give_verdict(store, name, relevant, {"item": next_turn(store, name).key, **form}, 2.0)


def test_the_sample_is_seeded_and_a_shared_explanation_is_judged_once(store):
    again = ReviewStore(None)
    add_sample(again, RESULTS[::-1], 10, seed=0)
    assert list(again.items().items()) == list(store.items().items())
    assert sorted(item.methods for item in store.items().values()) == [("a",), ("a", "b"), ("a", "b")]


def test_verdicts_survive_a_crash_can_be_undone_and_can_be_deleted(store):
    judge(store, "x'); DROP TABLE items; --", True, note="clear")
    judge(store, "bo", False)
    reopened = ReviewStore(store.path)
    assert [(v.relevant, v.note, v.seconds) for v in reopened.verdicts()] == [(True, "clear", 2.0), (False, "", 2.0)]
    assert reopened.undo("bo").relevant is False and next_turn(reopened, "bo").done == 0
    reopened.delete_all()
    assert not reopened.items() and not store.path.exists()


def test_a_newer_store_is_left_alone(store):
    sqlite3.connect(store.path).execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer"):
        ReviewStore(store.path).items()


@pytest.mark.parametrize("suffix", WRITERS)
def test_assessors_can_work_apart_through_the_sheet(store, suffix):
    def sheet(of, assessor):
        file = io.BytesIO()
        WRITERS[suffix](file, exchange.sheet_rows(of, assessor))
        return Source.of_bytes(f"sheet{suffix}", file.getvalue())

    elsewhere = ReviewStore(None)
    assert exchange.import_sheet(elsewhere, sheet(store, None), "") == (3, 0)
    assert [item.text for item in elsewhere.items().values()] == [item.text for item in store.items().values()]
    for relevant in (True, False, True):
        judge(elsewhere, "bo", relevant)
    assert exchange.import_sheet(store, sheet(elsewhere, "bo"), "bo") == (3, 3)
    groups = by_method(store.items(), store.verdicts())
    assert (
        len(store.items()) == 3
        and groups[ALL_METHODS].mean == pytest.approx(2 / 3)
        and groups["b"].assessors[0].judged == 2
    )


def test_a_sheet_with_a_bad_mark_changes_nothing(store):
    sheet = Source.of_bytes(
        "s.csv", b"Post,Explanation,Relevant Explanation\nI ache.,I ache.,1\nI sob.,I sob.,perhaps\n"
    )
    with pytest.raises(InputError, match="line 3"):
        exchange.import_sheet(store, sheet, "bo")
    assert len(store.items()) == 3 and not store.verdicts()


def test_corrections_become_a_labelled_set(store):
    judge(store, "bo", True, **{"label": "positive", "evidence-0": "on", "symptom-0-1": "sadness"})
    judge(store, "bo", False, label="negative")
    with pytest.raises(InputError, match="at least one"):
        judge(store, "bo", True, label="positive")
    positive, negative = exchange.corrected_posts(store)
    assert [span.symptoms for span in positive.spans] == [("sadness",)] and not negative.positive


def test_agreement_against_values_worked_out_by_hand():
    marks = {"a": "1110", "b": "1100", "c": "1000"}
    result = agreement(
        [Verdict(str(n), name, mark == "1") for name, row in marks.items() for n, mark in enumerate(row)]
    )
    assert [each.share for each in result.assessors] == [0.75, 0.5, 0.25]
    assert (result.mean, result.majority, result.all_relevant, result.none_relevant) == (0.5, 2, 1, 1)
    assert list(result.pairwise.values()) == [0.75, 0.5, 0.75]
    assert result.kappa == pytest.approx((2 / 3 - 0.5) / 0.5)
    assert fleiss_kappa([3, 3], 3) is None
