import pytest

from explorer.core.records import LabelledPost
from explorer.core.settings import bundled
from explorer.data.labelled import write_labelled
from explorer.evaluation.results import read_results
from explorer.workflows import experiment
from explorer.workflows.plans import Plan, read_plan, trials
from tests import tiny


@pytest.mark.parametrize("path", sorted((bundled("assets") / "experiments").glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_plans_are_valid(path):
    assert read_plan(path.stem).methods


def test_three_trainings_serve_five_settings_and_a_second_run_repeats_nothing(cli, bases, tmp_path, monkeypatch):
    for name in ("train", "dev", "test"):
        write_labelled(tmp_path / f"{name}.jsonl", [*tiny.posts("a"), *tiny.posts("b")[::2]])
    changes = f"{{ base_model = '{bases['t5']}', min_steps = 0, max_output_tokens = 6 }}"
    plan = f'kind = "settings"\nmethods = ["wt5"]\nchanges = {changes}\nsets.A.sources = ["a"]\nsets.B.sources = ["b"]'
    (tmp_path / "plan.toml").write_text(plan, encoding="utf-8")
    trainings, real = [], experiment.train_method
    monkeypatch.setattr(experiment, "train_method", lambda *arguments: trainings.append(real(*arguments)))
    output = tmp_path / "results.json"
    arguments = "experiment", tmp_path / "plan.toml", "--data", tmp_path, "-o", output, "--table", tmp_path / "t.tex"
    status, table, _ = cli(*arguments)
    first = output.read_bytes()
    rows = read_results(output).scored()
    assert status == 0 and len(trainings) == 3 and len(rows) == 15
    assert [row.setting for row in rows if row.method == "wt5"] == ["A-A", "A-B", "B-A", "B-B", "M-M"]
    assert "in the training data" in table and b"myself" not in first
    assert r"positive\_f1" in (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert cli(*arguments)[0] == 0 and output.read_bytes() == first and len(trainings) == 3


def test_a_curve_grows_one_sample_and_then_adds_the_outside_set(tmp_path):
    write_labelled(tmp_path / "set.jsonl", [LabelledPost(str(n), f"post {n}", n < 50) for n in range(200)])
    write_labelled(tmp_path / "more.jsonl", tiny.posts()[:15])
    plan = Plan(
        kind="curve",
        methods=[],
        sets={"A": {"file": "set.jsonl"}},
        sizes=[10, 20, 500, "all"],
        added="more.jsonl",
        added_step=10,
    )
    sets = [trial.data.train for trial in trials(plan, tmp_path, 0)]
    assert list(map(len, sets)) == [10, 20, 72, 82, 87]
    assert all(sets[-1][: len(smaller)] == smaller for smaller in sets)
