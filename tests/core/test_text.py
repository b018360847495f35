import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.language import is_plainly_not_english
from explorer.core.normalise import canonical
from explorer.core.quotation import mark_quoted
from explorer.core.records import Span
from explorer.core.sentences import MAX_WORDS, pack, split_sentences, word_windows

POSTS = st.text() | st.lists(st.sampled_from(["so", " ", ".", "!", "\n", "😞", "I", "3.5", "”", "睡", "and "])).map(
    "".join
)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("One. Two! Three?", ["One.", "Two!", "Three?"]),
        ("no stops\nat all\r\n\r\nreally", ["no stops", "at all", "really"]),
        ("so tired 😞😞 cant sleep", ["so tired 😞😞", "cant sleep"]),
        ("So tired. 😞 Bed now.", ["So tired. 😞", "Bed now."]),
        ("so tired.Then I slept", ["so tired.", "Then I slept"]),
        ("Dr. Lee gave me 2.5 mg. See example.com today", ["Dr. Lee gave me 2.5 mg.", "See example.com today"]),
        ('She said "go." I stayed.', ['She said "go."', "I stayed."]),
        ("1. sleep\n2. food", ["1. sleep", "2. food"]),
        (" \n ", []),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_a_run_on_is_cut_at_a_clause():
    text = "word " * 25 + "but " + "more " * 25
    (_, end), (start, _) = split_sentences(text)
    assert text[start:].startswith("but") and end == start - 1


@given(POSTS)
def test_sentences_and_windows_hold_every_character_once(text):
    for ranges in (split_sentences(text), word_windows(text, 5)):
        assert "".join("".join(text[start:end] for start, end in ranges).split()) == "".join(text.split())
    assert all(0 < len(text[start:end].split()) <= MAX_WORDS for start, end in split_sentences(text))


@given(st.lists(st.integers(1, 30)), st.integers(1, 50))
def test_windows_keep_order_and_budget(sizes, budget):
    windows = pack(sizes, budget)
    assert [at for window in windows for at in window] == list(range(len(sizes)))
    assert all(len(window) == 1 or sum(sizes[at] for at in window) <= budget for window in windows)


@pytest.mark.parametrize(
    "typed", ["I CAN’T sleep, I’m done", "i cant sleep, im done", "I can't sleep, I'm done https://a.b/c"]
)
def test_habits_of_typing_read_alike(typed):
    assert canonical(typed) == "i can't sleep, i'm done"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("> I cry", True),
        ("&gt; I cry", True),
        ("RT @someone: I cry", True),
        ("> hello\nI cry", False),
        (">! I cry", False),
        (">_< I cry", False),
    ],
)
def test_quotations(text, quoted):
    assert mark_quoted(text, [Span(text.index("I cry"), len(text))])[0].quoted is quoted


@pytest.mark.parametrize(
    "text", ["Estoy muy triste y no puedo dormir", "je veux mourir", "Я хочу умереть", "我每天都睡不着"]
)
def test_other_languages_are_noticed(text):
    assert is_plainly_not_english(text)


@pytest.mark.parametrize("text", ["wanna die rn fr fr", "kms tbh lmao", "zero libido ugh", "😞", "The café is closed."])
def test_slang_is_english(text):
    assert not is_plainly_not_english(text)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ('<p>I <b>cry</b><br/>a lot <a href="https://example.org">here</a></p>', "i cry a lot here"),
        ("<i give up>", "<i give up>"),
        ('<img alt="I cry">', '<img alt="i cry">'),
        ("love you <3 >.<", "love you <3 >.<"),
    ],
)
def test_markup_is_passed_over_but_never_a_word(text, read):
    assert canonical(text).split() == read.split()
