"""`symptom-explorer train`, `evaluate`, `experiment` and `bench`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.cli.options import AsJson, Corpus, Examples, Methods, Seed, Sensitivity, say
from explorer.core.errors import InputError

_SHOWN = ("micro_f1", "true_positives", "precision", "recall", "positive_f1", "span_f1", "token_f1", "rouge_l", "bleu",
          "symptom_micro_f1", "suicidal_recall", "suicidal_precision", "hallucination_rate", "no_answer",
          "calibration_error", "cue_recall", "highlighted", "seconds_per_post")  # fmt: skip


def train(
    key: str,
    data: Corpus = None,
    train_files: Annotated[
        list[Path] | None, typer.Option("--train", help="Train on this file instead. Repeatable.")
    ] = None,
    dev: Annotated[
        Path | None, typer.Option(help="By default dev.jsonl, or with --train a tenth of its posts.")
    ] = None,
    recipe: Annotated[str | None, typer.Option(help="By default, the manifest's first.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="Change the recipe.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default, the recipe's.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, in your data folder.")] = None,
    shared_explainer: Annotated[
        bool, typer.Option("--shared-explainer", help="Train only a two-step classifier.")
    ] = False,
) -> None:
    """Train a method. Run the same command again to resume."""
    from explorer.methods.registry import find, user_models
    from explorer.training.inputs import TrainingData
    from explorer.training.methods import train_method
    from explorer.training.train import choose_recipe

    manifest = find(key)[0]
    fields: dict[str, object] = {name: value for name, _, value in (change.partition("=") for change in changes or ())}
    fields |= {} if seed is None else {"seed": seed}
    posts = TrainingData.find(data, train_files or [], dev, choose_recipe(manifest, recipe, fields)[1].seed)
    output = output or user_models() / key
    train_method(manifest, recipe, fields, posts, output, own_explainer=not shared_explainer)
    say(f"Wrote the checkpoint and its model card to {output}.")
    if output == user_models() / key:
        say(f"It now answers as {key}. Delete that folder to go back to the shipped one.")


def evaluate(
    gold: Annotated[Path, typer.Argument(help="A labelled set, or any table of posts and labels.")],
    predictions: Annotated[Path | None, typer.Option(help="Score this saved file.")] = None,
    method: Methods = None,
    sensitivity: Sensitivity = "balanced",
    examples: Examples = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Score saved predictions, or run methods and score them. Later methods are tested against the first."""

    from explorer.data.source import Source
    from explorer.evaluation.matching import match, read_predictions
    from explorer.evaluation.metrics import Scores, compare
    from explorer.methods.base import Run
    from explorer.methods.registry import DEFAULT, method_at
    from explorer.workflows.scoring import figures_of, read_gold, score_method

    posts, notes = read_gold(Source.of_path(gold))
    for note in notes:
        say(note)
    scored: dict[str, tuple[Scores, float | None]] = {}
    if predictions:
        saved = read_predictions(predictions, posts)
        if missing := set(method or ()) - saved.keys():
            raise InputError(f"{predictions.name} has no predictions of {min(missing)}. It has: {', '.join(saved)}.")
        scored = {key: (Scores(match(posts, saved[key])), None) for key in method or saved}
    else:
        run = Run(sensitivity=sensitivity, examples=examples, seed=seed)
        for key, each in {key: method_at(key) for key in method or [DEFAULT]}.items():
            scored[key] = score_method(each, posts, run)
    figures = {key: figures_of(*pair) for key, pair in scored.items()}
    first, *others = scored
    for key in others:
        figures[key]["against"] = {first: compare(scored[key][0], scored[first][0])}
    typer.echo(json.dumps(figures, indent=2) if as_json else "\n\n".join(map(_readable, figures, figures.values())))


def _readable(key: str, figures: dict[str, Any]) -> str:
    from explorer.evaluation.results import shown

    lines = [f"{key}, on {figures['posts']:,} posts (with 95% intervals)"]
    for name in (name for name in _SHOWN if name in figures):
        interval = figures["intervals"].get(name)
        lines.append(
            f"  {name:<20}{shown(figures[name]):>7}" + (f"  {interval[0]:.3f} to {interval[1]:.3f}" if interval else "")
        )
    lines += [
        f"  check {kind:<14}{row['right']:>7.3f}  of {row['count']}" for kind, row in figures.get("checks", {}).items()
    ]
    for other, tests in figures.get("against", {}).items():
        lines += [
            f"  {name} against {other}: {test['difference']:+.3f}, p = {test['p']}" for name, test in tests.items()
        ]
    return "\n".join(lines)


def experiment(
    plan: Annotated[str, typer.Argument(help="A TOML file, or a shipped one: methods, settings, curve, ...")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default PLAN.json, here.")] = None,
    data: Corpus = None,
    only: Annotated[list[str] | None, typer.Option(help="Run only this method's rows. Repeatable.")] = None,
    table: Annotated[list[Path] | None, typer.Option(help="Also save the table: .csv, .md or .tex.")] = None,
) -> None:
    """Run an experiment and print its table. Run the same command again to resume."""
    from explorer.core.files import write_text
    from explorer.data.corpus import default_corpus
    from explorer.evaluation import results
    from explorer.workflows.experiment import run_experiment
    from explorer.workflows.plans import read_plan

    for path in table or ():
        results.table(results.Results(kind=""), path.suffix.lower())
    output = output or Path(f"{Path(plan).stem}.json")
    done = run_experiment(read_plan(plan), data or default_corpus(), output, say, only or [])
    for path in table or ():
        write_text(path, results.table(done, path.suffix.lower()))
    typer.echo(results.table(done, ".md"), nl=False)


def bench(
    posts: Annotated[Path | None, typer.Option(help="A labelled set. By default, model-written posts.")] = None,
    count: Annotated[int, typer.Option(min=4, help="How many posts make a file.")] = 40,
    large: Annotated[bool, typer.Option("--large", help="Also time t5-large, a 3 GB download.")] = False,
) -> None:
    """Time our methods against baselines in one run, and print the ratios."""
    from explorer.workflows.bench import run_bench

    for line in run_bench(posts, count, large):
        typer.echo(line)
