"""The checkpoints in models/, as users get them."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from explorer import ExplorerError, explain
from explorer.core.records import Post
from explorer.core.settings import bundled
from explorer.evaluation.results import shipped
from explorer.methods.base import Run
from explorer.methods.manifest import read_manifest
from explorer.methods.registry import all_methods, folders, get_method, user_models
from explorer.methods.weights import check_weights, weight_files
from explorer.training.card import model_card
from tests.fakes import mock_server
from tests.samples import CRY, FINE, RISK, SLEEP

LONG = "We walked along the canal and then had lunch near the old market hall. " * 286 + RISK


def test_the_tagger_names_symptoms_in_the_writers_words():
    prediction = explain(f"😞😞 The bus was late. {SLEEP}")
    assert (prediction.label, prediction.quotes, prediction.symptoms) == ("positive", [SLEEP], ["sleep_changes"])
    assert explain(FINE).label == "negative"


@pytest.mark.parametrize(("mark", "quoted"), [("> ", True), ("&gt;&gt; ", True), ("RT @river: ", True), (">!", False)])
def test_a_quotation_or_a_spoiler_is_read_like_any_sentence(mark, quoted):
    prediction = explain(mark + CRY)
    assert prediction.score == explain(CRY).score and [span.quoted for span in prediction.spans] == [quoted]


@pytest.mark.parametrize("junk", ["zqmarker", "<img src=x onerror=alert(1)>", "#fffff0 asdkjh"])
def test_nonsense_in_a_sentence_does_not_hide_it(junk):
    assert "suicidal_thoughts" in explain(f"I hate myself and I want to die, {junk}.").symptoms


def test_the_tagger_finds_the_last_sentence_of_4000_words():
    assert len(LONG.split()) > 4000
    assert explain(LONG).quotes[-1] == RISK


def test_a_fine_tuned_method_finds_the_last_sentence_of_4000_words(fine_tuned):
    # t5-t5 scores this lone sentence at about one half, a weakness that docs/results.md states.
    sensitivity = "miss-less" if fine_tuned == "t5-t5" else "balanced"
    assert explain(LONG, fine_tuned, sensitivity=sensitivity).quotes[-1] == RISK


def test_a_fine_tuned_method_answers(fine_tuned):
    assert explain(f"The bus was late. {CRY}", fine_tuned).quotes == [CRY]
    assert explain(FINE, fine_tuned).label == "negative"


def test_a_downloaded_method_asks_the_hub_for_nothing(wt5_base):
    code = "import explorer; print(explorer.explain('I feel worthless and I hate myself.', 'wt5').label)"
    with mock_server(lambda *_: (500, {})) as (hub, asked):
        done = subprocess.run([sys.executable, "-c", code], env={**os.environ, "HF_ENDPOINT": hub}, capture_output=True)
    assert (done.stdout.strip(), done.stderr, asked) == (b"positive", b"", [])


def test_a_post_gets_the_same_answer_alone_as_in_a_batch():
    posts = [Post("1", text) for text in (SLEEP, FINE * 9, CRY, RISK + " " + FINE)]
    assert list(get_method("tagger").predict(posts, Run())) == [explain(post.text) for post in posts]


def test_missing_less_never_marks_less():
    for text in json.loads((bundled("assets") / "examples.json").read_bytes()).values():
        assert set(explain(text).quotes) <= set(explain(text, sensitivity="miss-less").quotes)


@pytest.mark.parametrize(
    ("text", "cause"), [("No puedo dormir y estoy muy triste", "English"), ("https://example.org", "no words")]
)
def test_text_that_it_cannot_read_is_no_answer(text, cause):
    prediction = explain(text)
    assert prediction.label == "no_answer" and cause in prediction.reason


@pytest.mark.parametrize(
    ("arguments", "cause"), [((" ",), "empty"), (("x" * 100_001,), "100,000"), (("x", "nope"), "tagger")]
)
def test_bad_input_is_an_error(arguments, cause):
    with pytest.raises(ExplorerError, match=cause):
        explain(*arguments)


def test_the_tagger_does_not_import_torch():
    code = (
        "import sys, explorer; explorer.explain('I cry.'); print({'torch', 'transformers', "
        "'gradio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_corrupt_checkpoint_says_so():
    folder = shutil.copytree(bundled("models") / "tagger", user_models() / "tagger")
    with weight_files(folder)[0].open("r+b") as file:
        file.seek(1_000_000)
        file.write(b"damage")
    prediction = explain(CRY)
    assert prediction.label == "no_answer" and "damaged" in prediction.reason


@pytest.mark.parametrize("key", sorted(path.name for path in bundled("models").iterdir() if path.is_dir()))
def test_weights_and_card_match_the_manifest(key):
    folder = folders()[key]
    manifest = read_manifest(folder)
    check_weights(folder, manifest)
    assert (folder / "README.md").read_text(encoding="utf-8") == model_card(manifest)


def test_the_shipped_results_belong_to_the_shipped_weights():
    trained = {method.key: method.model_name(Run()) for method in all_methods() if method.manifest.trained}
    rows = [row for kind in ("methods", "outside") for row in shipped(kind).scored() if row.family != "baseline"]
    assert {(row.method, row.model) for row in rows} == set(trained.items())


def test_the_weights_stay_small_enough_for_git():
    sizes = [path.stat().st_size for path in bundled("models").rglob("*") if path.is_file()]
    assert max(sizes) < 50e6 and sum(sizes) < 120e6
