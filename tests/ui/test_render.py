from datetime import datetime
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from explorer.core.records import Post, Prediction, Span
from explorer.data.results import Result
from explorer.ui.render import render
from explorer.ui.reports import file_report, report
from explorer.workflows import person
from tests.fakes import results_of

MARKUP = '<img src="x" onerror="alert(1)"> I cry'


class Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.post, self.tags, self.inside = "", set(), False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.inside |= ("class", "se-post") in attributes

    def handle_endtag(self, tag):
        self.inside &= tag != "div"

    def handle_data(self, data):
        self.post += data if self.inside else ""


def card(prediction):
    return render("explore", result=None, cards={"m": prediction}, finished=True)


@given(st.text(min_size=1), st.data())
def test_rendering_never_drops_or_repeats_a_character(text, data):
    edges = st.tuples(*[st.integers(0, len(text))] * 2).filter(lambda pair: pair[0] < pair[1])
    spans = tuple(Span(*pair, ("crying",)) for pair in data.draw(st.lists(edges, max_size=4)))
    assert Reader(card(Prediction("1", text, "m", "m", "positive", spans=spans))).post == text


def test_overlapping_spans_show_each_word_once():
    text = "I hate myself so much"
    assert Reader(card(Prediction("1", text, "m", "m", "positive", spans=(Span(0, 13), Span(7, 21))))).post == text


def test_markup_stays_text_wherever_it_comes_from():
    (result,) = results_of(Post(MARKUP, MARKUP, MARKUP, datetime(2026, 1, 1), {MARKUP: MARKUP}))
    reply = Prediction("1", MARKUP, MARKUP, MARKUP, "positive", unmatched=(MARKUP,), reason=MARKUP)
    for html in (report([result]), file_report([result, result]), card(reply)):
        assert not Reader(html).tags & {"img", "script", "link"}
        assert "&lt;img" in html


def test_a_failure_is_not_shown_as_no_symptoms():
    html = report(results_of("boom"))
    assert "No symptom markers" not in html
    assert "not been checked for suicidal thoughts" in html


def test_a_negative_rules_nothing_out_and_names_who_disagrees():
    answers = (Prediction("1", "x", "one", "m", "negative"), Prediction("1", "x", "other", "m", "positive"))
    html = report([Result(1, Post("1", "x"), answers)])
    assert "This rules nothing out" in html and "other disagrees" in html and "A label with no evidence" in html


def test_a_dismissed_quote_is_in_no_part_of_the_report():
    results = results_of("I could die laughing", "I cry")
    summary = person.summarise(results, "", False, {"1:0:suicidal_thoughts"})
    html = report(results, summary, person.evidence_posts(results, summary))
    assert "laughing" not in html and "I cry" in html and "1 quote dismissed" in html


def test_the_host_sets_the_help_line(monkeypatch):
    monkeypatch.setenv("SYMPTOM_EXPLORER_HELP_LINE", "Ring the duty team.")
    assert "Ring the duty team." in report(results_of("I want to die"))
