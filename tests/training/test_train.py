"""Every family, end to end, on tiny models of the real architectures."""

import json

import pytest
import torch
from safetensors.torch import load_file

from explorer import explain
from explorer.core.errors import InputError
from explorer.core.records import Post
from explorer.methods.base import Run
from explorer.methods.chat.local import prompt_ids
from explorer.methods.chat.prompt import conversation
from explorer.methods.manifest import Recipe, read_manifest, write_manifest
from explorer.methods.networks import Writer
from explorer.methods.registry import find, get_method, method_at, user_models
from explorer.training import loop
from explorer.training.inputs import TrainingData
from explorer.training.methods import train_method
from explorer.training.task import Example
from tests import tiny

QUICK = {"epochs": 1, "min_steps": 0, "batch_size": 12, "accumulate": 1}
THOROUGH = {**QUICK, "min_steps": 250, "learning_rate": 0.004, "lora_rank": 0, "frozen_layers": 0, "negative_share": 1}
POSITIVE, NEGATIVE = "we like tea. i hate myself.", "we like tea. the dog ran."


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    """Models this small are slower on several."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def train(key, base, corpus, output, recipe=None, **changes):
    data = TrainingData.find(corpus, [], None, 0)
    return train_method(find(key)[0], recipe, {**changes, "base_model": str(base)}, data, output)


@pytest.fixture(scope="module")
def writers(bases, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("writers")
    for key, base in (("wt5", "t5"), ("wbart", "bart")):
        train(key, bases[base], corpus, folder / key, **THOROUGH)
    return folder


@pytest.fixture
def tiny_explainer(bases):
    """Point the explainer's recipes at a tiny T5."""
    manifest = find("explainer")[0]
    changes = {**THOROUGH, "base_model": str(bases["t5"])}
    recipes = {name: recipe.model_copy(update=changes) for name, recipe in manifest.recipes.items()}
    write_manifest(user_models() / "explainer", manifest.model_copy(update={"recipes": recipes, "trained": None}))


@pytest.mark.parametrize(("recipe", "file"), [("laptop", "model.onnx.gz"), ("quick", "model.onnx")])
def test_the_tagger_learns_and_its_int8_export_agrees_with_torch(cli, bases, corpus, recipe, file):
    changes = [f"--set={field}" for field in (f"base_model={bases['bert']}", "frozen_layers=0", "learning_rate=0.002")]
    assert cli("train", "tagger", "--recipe", recipe, "--data", corpus, *changes)[0] == 0
    assert (user_models() / "tagger" / file).is_file()
    trained = get_method("tagger").trained
    assert trained.export["same_side_of_half"] == 1 and trained.export["mean_difference"] < 0.01
    assert (explain(POSITIVE).quotes, explain(POSITIVE).symptoms) == (["i hate myself."], ["self_dislike"])
    assert "Research use only" in (user_models() / "tagger" / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "changes", "cause"), [("tagger", {}, "laid out like BERT"), ("wt5", {"layers": 2}, "Only the tagger")]
)
def test_a_recipe_that_does_not_fit_its_method_is_refused(key, changes, cause, bases, corpus, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(key, bases["t5"], corpus, tmp_path / "m", **changes)


@pytest.mark.parametrize("key", ["wt5", "wbart"])
def test_a_one_step_model_learns_to_quote(writers, key):
    found, nothing = method_at(str(writers / key)).predict([Post("1", POSITIVE), Post("2", NEGATIVE)], Run())
    assert (found.quotes, nothing.label) == (["i hate myself."], "negative")


@pytest.mark.parametrize("key", ["wt5", "wbart"])
def test_copying_equals_greedy_decoding_in_fewer_passes(writers, key):
    texts = [post.text for post in tiny.posts()[::4]] + ["i cry daily. i cry daily. never any sleep.", "ran. i the"]
    method = method_at(str(writers / key))
    stock, ours = (Writer(method.manifest, method.folder, Run(), packed) for packed in (False, True))
    rows, passes = [stock.encode(text) for text in texts], []
    greedy = [stock.model.generate(torch.tensor([ids]), max_length=2 * len(ids) + 16, num_beams=1)[0] for ids in rows]
    expected = [stock.tokenizer.decode(each, skip_special_tokens=True) if each[-1] == 1 else None for each in greedy]
    assert ours.write(rows) == expected
    with ours.model.get_decoder().register_forward_hook(lambda *_: passes.append(1)):
        assert [ours.write([ids])[0] for ids in rows] == expected
    tokens = sum(len(each) - 1 for each in greedy)
    assert len(passes) < 0.75 * tokens


@pytest.mark.parametrize(("key", "base"), [("t5-t5", "t5"), ("bert-t5", "bert")])
def test_a_two_step_model_learns(key, base, bases, corpus, tiny_explainer):
    train(key, bases[base], corpus, user_models() / key, **THOROUGH)
    assert (explain(POSITIVE, key).quotes, explain(NEGATIVE, key).label) == (["i hate myself."], "negative")
    assert "positive posts only" in (user_models() / key / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("recipe", ["laptop", "study"])
@pytest.mark.parametrize(
    ("key", "base"), [("wt5", "t5"), ("wbart", "bart"), ("t5-t5", "t5"), ("bert-t5", "bert"), ("mbert-t5", "bert")]
)
def test_every_recipe_trains_loads_and_answers(key, base, recipe, bases, corpus, tiny_explainer):
    manifest = train(key, bases[base], corpus, user_models() / key, recipe, epochs=1, min_steps=0, frozen_layers=0)
    assert (user_models() / key / "adapter_config.json").is_file() == (recipe == "laptop")
    prediction = explain(POSITIVE, key)
    assert manifest.trained.weights_sha256[:8] in prediction.model
    # Barely trained, it may write nonsense. That must be called so, and nothing else may go wrong.
    assert prediction.label != "no_answer" or "expected form" in prediction.reason


def test_a_killed_training_resumes_to_the_same_weights(bases, corpus, tmp_path, monkeypatch):
    def run(name):
        train(
            "wt5", bases["t5"], corpus, tmp_path / name, **{**QUICK, "epochs": 3, "dropout": True, "frozen_layers": 0}
        )
        return load_file(tmp_path / name / "adapter_model.safetensors")

    steps, real = [], loop.Loop._step

    def step(self, batch):
        steps.append(batch)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return real(self, batch)

    whole = run("whole")
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(loop.Loop, "_step", step)
    with pytest.raises(KeyboardInterrupt):
        run("killed")
    assert not (tmp_path / "killed").exists()
    resumed = run("killed")
    assert len(steps) == 3 * 3 + 1
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_the_best_epoch_on_dev_is_kept(bases, corpus, tmp_path, monkeypatch):
    from explorer.training.task import Validation
    from explorer.training.window_tasks import Seq2SeqTask

    merits = iter([0.1, 0.9, 0.5])
    monkeypatch.setattr(Seq2SeqTask, "validate", lambda *_: Validation(next(merits), {}))
    assert train("wt5", bases["t5"], corpus, tmp_path / "m", **{**QUICK, "epochs": 3}).trained.best_epoch == 2


def test_training_does_not_overwrite_a_folder_of_other_things(bases, corpus):
    with pytest.raises(InputError, match="not a checkpoint folder"):
        train("wt5", bases["t5"], corpus, corpus)


def test_qlora_trains_and_answers_under_its_own_name_with_the_prefix_computed_once(bases, corpus):
    train("mentalmistral", bases["mistral"], corpus, user_models() / "mentalmistral", "study", **QUICK)
    method = get_method("mentalmistral")
    assert method.needs(Run()) is None and method.model_name(Run()).startswith(str(bases["mistral"]))
    assert method.name == "mistral + QLoRA"
    shots = tiny.posts()[10:14]
    with method.backend(Run()) as backend:
        assert any(type(module).__name__ == "Linear4bit" for module in backend.model.modules())
        widths = []
        with backend.model.get_input_embeddings().register_forward_hook(
            lambda _, ids, __: widths.append(ids[0].shape[1])
        ):
            for text in (POSITIVE, NEGATIVE):
                messages = conversation(shots, text)
                ids = prompt_ids(backend.tokenizer, backend.form, messages)
                cache = backend._shared_cache(messages, ids)
                cached = backend.model(input_ids=torch.tensor([ids[cache.get_seq_length() :]]), cache=cache)
        assert sum(width > 50 for width in widths) == 1
        whole = backend.model(input_ids=torch.tensor([ids]))
        assert torch.allclose(cached.logits[0, -1], whole.logits[0, -1], atol=0.02)
    assert explain(POSITIVE, "mentalmistral").details["output_tokens"] > 0


def test_a_plain_checkpoint_becomes_a_method(cli, writers):
    status, out, _ = cli("methods", "add", writers / "wt5", "--key", "mine")
    assert status == 0 and "Reply: " in out
    assert explain(POSITIVE, "mine").quotes == ["i hate myself."]
    assert "mine" in [row["key"] for row in json.loads(cli("methods", "--json")[1])]
    assert cli("methods", "add", writers / "wt5", "--key", "mine")[0] == 2


def test_an_adapter_becomes_a_method(cli, bases, corpus, tmp_path):
    train("wt5", bases["t5"], corpus, tmp_path / "adapter", **QUICK)
    assert cli("methods", "add", tmp_path / "adapter", "--prompt", "read: ")[0] == 0
    manifest = read_manifest(user_models() / "adapter")
    assert (manifest.family, manifest.base_model, manifest.prompting.prefix) == ("one-step", str(bases["t5"]), "read: ")


def test_max_steps_samples_each_epoch_afresh():
    recipe = Recipe(base_model="", epochs=2, batch_size=2, max_steps=6)
    first, second = (loop.epoch_batches([Example([n], None) for n in range(40)], recipe, epoch) for epoch in (0, 1))
    assert len(first) == len(second) == 3 and first != second
