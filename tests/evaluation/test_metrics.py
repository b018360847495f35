import json
import math

import pytest

from explorer.core.errors import InputError
from explorer.core.records import LabelledPost, Prediction, Span
from explorer.data.labelled import write_labelled
from explorer.evaluation.matching import match
from explorer.evaluation.metrics import Scores, compare

TEXT = "one two three four five six"
GOLD = [
    LabelledPost("a", TEXT, True, (Span(0, 23, ("crying",)),)),
    LabelledPost("b", TEXT, True, (Span(0, 7, ("suicidal_thoughts",)),)),
    LabelledPost("c", TEXT, False),
    LabelledPost("d", TEXT, False),
    LabelledPost("e", TEXT, False),
]


def said(identifier, label, *spans, text=TEXT, **more):
    return Prediction(identifier, text, "m", "m", label, spans=spans, **more)


PREDICTIONS = [
    said("a", "positive", Span(0, 18, ("crying",))),
    said("b", "negative"),
    said("c", "positive", Span(0, 3, ("sadness",)), unmatched=("invented",)),
    said("d", "negative"),
    said("e", "no_answer"),
]


@pytest.mark.parametrize(
    ("figure", "worked_out"),
    [
        ("micro_f1", 2 / 5),
        ("true_positives", 1),
        ("precision", 1 / 2),
        ("recall", 1 / 2),
        ("positive_f1", 1 / 2),
        ("span_f1", 2 * 4 / (5 + 7)),
        ("token_f1", 2 * 4 / (4 + 5)),
        ("rouge_l", 2 * 1 * 0.8 / 1.8),
        # Every n-gram matches, so only the penalty for four words against five is left.
        ("bleu", math.exp(1 - 5 / 4)),
        ("symptom_micro_f1", 2 * 1 / (2 + 2)),
        ("suicidal_recall", 0),
        ("hallucination_rate", 1 / 3),
        ("no_answer", 1 / 5),
    ],
)
def test_figures(figure, worked_out):
    assert Scores(match(GOLD, PREDICTIONS)).summary()[figure] == pytest.approx(worked_out, abs=1e-5)


def test_explanation_figures_do_not_apply_without_evidence_in_a_post():
    gold = LabelledPost("a", TEXT, True, (Span(0, len(TEXT)),), {"sentence_only": True})
    summary = Scores([(gold, PREDICTIONS[0])]).summary()
    assert summary["positive_f1"] == 1 and summary["rouge_l"] is None and summary["span_f1"] is None


def test_intervals_and_the_paired_test():
    gold = [LabelledPost(str(n), TEXT, True) for n in range(100)]
    good, poor = (
        Scores([(g, said(g.id, "positive" if int(g.id) < hits else "negative")) for g in gold]) for hits in (80, 60)
    )
    assert good.summary()["intervals"]["recall"] == pytest.approx([0.72, 0.88], abs=0.015)
    assert compare(good, poor)["micro_f1"]["p"] < 0.01
    assert compare(good, good)["micro_f1"] == {"difference": 0, "interval": [0, 0], "p": 1}


@pytest.mark.parametrize(
    ("predictions", "named"),
    [
        (PREDICTIONS[1:], "missing from the predictions: a"),
        ([*PREDICTIONS, PREDICTIONS[1]], "repeated in the predictions: b"),
        ([*PREDICTIONS, said("z", "negative")], "missing from the gold file: z"),
        ([*PREDICTIONS[:4], said("e", "negative", text="other")], "another text: e"),
    ],
)
def test_what_does_not_match_is_named(predictions, named):
    with pytest.raises(InputError, match=named):
        match(GOLD, predictions)


def test_the_command(cli, tmp_path):
    write_labelled(tmp_path / "gold.jsonl", GOLD)
    (tmp_path / "p.jsonl").write_text("\n".join(json.dumps(each.to_record()) for each in PREDICTIONS))
    arguments = "evaluate", tmp_path / "gold.jsonl", "--predictions", tmp_path / "p.jsonl"
    assert json.loads(cli(*arguments, "--json")[1])["m"]["confusion"]["negative"] == {
        "positive": 1,
        "negative": 1,
        "no_answer": 1,
    }
    assert "positive_f1           0.500" in cli(*arguments)[1]
