"""From a post's logits to its answer."""

import numpy as np
import pytest

from explorer.core.symptoms import KEYS, RISK
from explorer.methods.manifest import Calibration
from explorer.methods.tagger import tag


def answer(*sentences, **calibration):
    """Each sentence is its logits by name; all others are low."""
    rows = [np.array([each.get(key, -6.0) for key in ("evidence", *KEYS)]) for each in sentences]
    found = tag([((at, at + 1), row) for at, row in enumerate(rows)], Calibration(**calibration), "balanced")
    return found.label, [span.symptoms for span in found.spans]


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        ([{}], ("negative", [])),
        ([{}, {"evidence": 2, "crying": -1}], ("positive", [("crying",)])),
        ([{"evidence": -1, RISK: 1}], ("positive", [(RISK,)])),
        ([{"evidence": -1, RISK: -1}], ("negative", [])),
        ([{"evidence": 2, "crying": 2}, {"evidence": -3, RISK: -1}], ("positive", [("crying",), (RISK,)])),
    ],
)
def test_suicidal_thoughts_have_a_lower_bar(sentences, expected):
    assert answer(*sentences, risk=0.15) == expected


def test_a_tagger_that_learned_no_symptoms_ignores_those_outputs():
    assert answer({"evidence": -1, RISK: 1}, names_symptoms=False) == ("negative", [])


def test_pooling_weighs_a_lone_weak_sentence_less_but_never_drowns_a_clear_one():
    weak, clear = {"evidence": 0.5}, {"evidence": 1.5}
    assert answer(weak, *[{}] * 3, pooled=4)[0] == "negative"
    assert answer(*[weak] * 4, pooled=4)[0] == "positive"
    assert answer(clear, *[{}] * 5000, pooled=4)[0] == "positive"
