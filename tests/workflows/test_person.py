from datetime import date, datetime

import pytest

from explorer.core.records import Post
from explorer.workflows import browse, person
from tests.fakes import FakeMethod, results_of

ROWS = [
    ("ash", (1, 5), "I want to die"),
    ("ash", (1, 6), "Fine"),
    ("ash", (1, 27), "I cry"),
    ("ash", (2, 2), "I cry and could die"),
    ("ash", (2, 3), "RT @pal: I cry"),
    ("ash", (2, 3), "boom"),
    ("bo", None, "I cry too"),
]
RESULTS = results_of(
    *(Post("same", text, author, day and datetime(2026, *day)) for author, day, text in ROWS),
    methods=[FakeMethod(), FakeMethod("other", [("cry", "crying")])],
)


def test_suicidal_thoughts_come_first_and_newest_on_top():
    summary = person.summarise(RESULTS, "ash", False, ())
    risk, crying = summary.findings
    assert [quote.number for quote in risk.quotes] == [4, 1]
    assert (crying.posts, crying.last) == (2, datetime(2026, 2, 2))
    assert ([quote.number for quote in summary.quoted], summary.unread) == ([5], 1)


def test_two_weeks_end_with_the_latest_post_and_mention_earlier_risk():
    summary = person.summarise(RESULTS, "ash", True, ())
    assert (summary.first, summary.posts, summary.earlier_risk) == (date(2026, 1, 21), 4, 1)


def test_a_dismissed_quote_leaves_every_count():
    dismissed = {"4:0:suicidal_thoughts"}
    assert person.summarise(RESULTS, "ash", False, dismissed).findings[0].posts == 1
    assert person.timeline(RESULTS, "ash", "month", dismissed).counts["suicidal_thoughts"] == {date(2026, 1, 1): 1}
    assert (browse.overview(RESULTS).at_risk, browse.overview(RESULTS, dismissed).at_risk) == (2, 1)


def test_the_timeline_has_the_posts_behind_every_point():
    timeline = person.timeline(RESULTS, "", "week", ())
    assert list(timeline.posts.values()) == [2, 0, 0, 1, 2] and timeline.left_out == 2
    assert [q.text for q in person.quotes_at(RESULTS, "", "week", (), "crying", date(2026, 1, 26))] == ["I cry"]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        (browse.Query(), [1, 4, 3, 5, 7, 6, 2]),
        (browse.Query(showing="disputed"), [1]),
        (browse.Query(showing="no_answer"), [6]),
        (browse.Query(symptom="crying", order="date"), [4, 3, 7]),
        (browse.Query(author="bo", min_percent=50), [7]),
    ],
)
def test_filters_and_orders(query, numbers):
    assert [result.number for result in browse.page_of(RESULTS, query, 9).results] == numbers


@pytest.mark.parametrize("order", browse.ORDERS)
def test_no_order_loses_a_post(order):
    assert sorted(result.number for result in browse.page_of(RESULTS, browse.Query(order=order), 1).results) == list(
        range(1, 8)
    )
