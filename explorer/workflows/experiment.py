"""Run an experiment's plan. The results file is rewritten after every row, and a row that it holds is not run again."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from explorer.core.errors import MethodError
from explorer.core.hardware import hardware
from explorer.core.records import LabelledPost
from explorer.core.settings import cache_folder
from explorer.core.versions import library_versions
from explorer.data.labelled import write_labelled
from explorer.data.splits import overlap
from explorer.evaluation.metrics import Scores
from explorer.evaluation.results import Results, Row, read_results, write_results
from explorer.methods.base import Method, Run
from explorer.methods.registry import method_at
from explorer.training.baselines import BASELINES
from explorer.training.methods import train_method
from explorer.training.train import choose_recipe
from explorer.workflows.plans import Plan, Trial, digest, trials
from explorer.workflows.scoring import filled, method_row, score_baseline, score_method

# A row without its figures, the posts that it is scored on, and the work that scores it.
Job = tuple[Row, list[LabelledPost], Callable[[], tuple[Scores, float]]]


def run_experiment(plan: Plan, data: Path, output: Path, say: Callable[[str], None], only: list[str]) -> Results:
    """With `only`, the plan's other methods are left as they are in the file, or empty."""
    earlier = {row.identity: row for row in read_results(output).rows if row.figures} if output.is_file() else {}
    jobs = [
        (_identified(row, trial, posts), work)
        for seed in plan.seeds
        for trial in trials(plan, data, seed)
        for row, posts, work in _jobs(plan, trial, seed)
    ]
    rows = [earlier.get(row.identity, row) for row, _ in jobs]
    results = Results(kind=plan.kind, hardware=hardware(), libraries=library_versions(), rows=rows)
    for at, (row, work) in enumerate(jobs):
        if rows[at].figures or (only and row.method not in only):
            continue
        say(
            f"{row.method}: {row.setting}, trained on {row.size:,} posts. {row.note}"
            if row.size
            else f"{row.method}: {row.setting}"
        )
        try:
            results.rows[at] = filled(row, *work())
        except MethodError as error:
            results.rows[at] = row.model_copy(update={"note": str(error).removeprefix(f"{row.name}: ")})
        write_results(output, results)
    write_results(output, results)
    return results


def _identified(row: Row, trial: Trial, posts: list[LabelledPost]) -> Row:
    hashes = {"train": trial.data.files[0].sha256, "dev": trial.data.files[1].sha256, "test": digest(posts)}
    row = row.model_copy(update={"data_sha256": hashes})
    identity = hashlib.sha256(json.dumps(row.model_dump(), sort_keys=True).encode()).hexdigest()[:16]
    shared = overlap(trial.data.train, posts)
    note = f"Warning: {shared} test posts have their text in the training data." if shared else ""
    return row.model_copy(update={"identity": identity, "note": note})


def _jobs(plan: Plan, trial: Trial, seed: int) -> Iterator[Job]:
    for key, (name, fit) in BASELINES.items():
        predictor = cache(partial(fit, trial.data.train, trial.data.dev))
        for setting, posts in trial.tests.items():
            size = len(trial.data.train)
            row = Row(
                method=key, name=name, setting=setting, base_model="none", training=trial.name, size=size, seed=seed
            )
            yield row, posts, partial(lambda get, gold: score_baseline(get(), gold), predictor, posts)
    for key in plan.methods:
        if trial.size is None or trial.size in plan.method_sizes.get(key, plan.sizes):
            yield from _method_jobs(plan, trial, method_at(key), seed)


def _method_jobs(plan: Plan, trial: Trial, method: Method, seed: int) -> Iterator[Job]:
    """A `methods` experiment scores methods as they are. The others train or prompt them on the trial's posts."""
    run, changes = Run(seed=seed), {}
    folder = cache_folder() / "experiments"
    if plan.kind != "methods":
        changes = {"training": trial.name, "size": len(trial.data.train), "seed": seed}
        if method.manifest.family == "chat":
            run = replace(run, examples=folder / f"examples-{trial.data.files[0].sha256[:16]}.jsonl")
    trains = plan.kind != "methods" and bool(method.manifest.recipes)
    if trains:
        wanted = plan.method_recipes.get(method.key, plan.recipe)
        name, recipe = choose_recipe(method.manifest, wanted, {**plan.changes, "seed": seed})
        changes |= {"recipe": recipe.model_dump(), "base_model": recipe.base_model, "model": "", "weights_sha256": ""}

    @cache
    def ready() -> Method:
        if run.examples:
            write_labelled(run.examples, trial.data.train)
        if not trains:
            return method
        identity = json.dumps([recipe.model_dump(), [file.sha256 for file in trial.data.files]])
        output = folder / f"{method.key}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        if not (output / "done").is_file():
            train_method(method.manifest, name, {**plan.changes, "seed": seed}, trial.data, output)
            (output / "done").touch()
        return method_at(str(output))

    for setting, posts in trial.tests.items():
        for sensitivity in plan.sensitivities if method.manifest.family == "tagger" else ["balanced"]:
            own = replace(run, sensitivity=sensitivity)
            label = setting if sensitivity == "balanced" else f"{setting}, {sensitivity}"
            row = method_row(method, label, own).model_copy(update=changes)
            yield row, posts, partial(lambda gold, how: score_method(ready(), gold, how), posts, own)
