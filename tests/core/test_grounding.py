import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.core import grounding
from explorer.core.grounding import ground


@pytest.mark.parametrize(
    ("text", "quotes", "places"),
    [
        ("Fine. I am sad.", ["I am sad."], [(6, 15)]),
        ("So tired. Went out. So tired.", ["So tired.", "So tired."], [(0, 9), (20, 29)]),
        ("我每天都睡不着", ["睡不着"], [(4, 7)]),
        ("😞😞 can't sleep", ["sleep"], [(9, 14)]),
        ("Well. I  CAN’T\nsleep!", ["i can't sleep."], [(6, 21)]),
        ("A crusade. So sad", ["sad"], [(14, 17)]),
        ("Hello. I have been feeling hopeless for months. Bye.", ["I have been feelin hopeles for months."], [(7, 47)]),
        ("I hate myself so much", ["I hate myself", "myself so much"], [(0, 21)]),
    ],
)
def test_places(text, quotes, places):
    found = ground(text, quotes)
    assert [(span.start, span.end) for span in found.spans] == places
    assert not found.unmatched


@pytest.mark.parametrize("quote", ["I feel worthless", "Nice weather, but I have wanted to give up for many years."])
def test_an_invented_quote_is_unmatched(quote):
    assert ground("Nice weather.", [quote]) == grounding.Grounded((), (quote,))


def test_a_window_keeps_the_posts_offsets():
    assert ground("So tired. So tired.", ["So tired."], (10, 19)).spans[0].start == 10


@given(st.text(), st.lists(st.text(max_size=30), max_size=4), st.data())
def test_a_span_is_always_the_posts_own_text(text, quotes, data):
    start = data.draw(st.integers(0, len(text)))
    spans = ground(text, [*quotes, text[start : start + 40].upper()]).spans
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
    assert edges == sorted(edges) and all(span.start < span.end for span in spans)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([1, 3, 500]), st.sampled_from([100, 2000, 16_000]))
def test_the_work_of_aligning_does_not_grow_with_the_post(seed, vocabulary, words):
    chooser = random.Random(seed)
    post = [f"w{number}x" for number in chooser.choices(range(vocabulary), k=min(words, 2000))] * max(
        1, words // 10_000
    )
    quote = " ".join([*post[-80:-40], "changed", *post[-39:]])
    aligned, real = [], grounding.fuzz.partial_ratio_alignment
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            grounding.fuzz, "partial_ratio_alignment", lambda a, b, **k: aligned.append(len(b)) or real(a, b, **k)
        )
        found = ground(" ".join(post), [quote])
    assert found.spans
    assert sum(aligned) <= grounding.MAX_CANDIDATES * 2 * len(quote)
