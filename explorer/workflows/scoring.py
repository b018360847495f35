"""Score methods on labelled posts."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from tqdm import tqdm

from explorer.core.errors import InputError, MethodError
from explorer.core.records import LabelledPost, Post, Prediction
from explorer.data.importing import import_labels
from explorer.data.labelled import labelled_posts
from explorer.data.source import Source
from explorer.evaluation.metrics import Scores
from explorer.evaluation.results import Row
from explorer.methods.base import Method, Run
from explorer.training.baselines import Predictor

# The scores, and the seconds a post.
Timed = tuple[Scores, float]

_WARM_UP = Post("0", "I have not slept well in weeks. The garden is coming along.")


def read_gold(source: Source) -> tuple[list[LabelledPost], list[str]]:
    """Our labelled format, or any table of posts and labels; with notes on how a table was read."""
    if re.search(rb'"(spans|cues|kind)"\s*:', source.head()) and source.suffix in (".jsonl", ".json"):
        return labelled_posts(source), []
    imported = import_labels(source)
    return imported.posts, imported.report()


def warm_up(method: Method, run: Run) -> None:
    """Load a local method, so that loading is not timed. A remote one is sent nothing."""
    if problem := method.needs(run):
        raise MethodError(f"{method.name}: {problem}")
    if method.manifest.family != "chat":
        with method.open(run) as answer:
            answer([_WARM_UP.text])


def _scored(gold: Sequence[LabelledPost], predictions: Sequence[Prediction], start: float) -> Timed:
    seconds = (time.perf_counter() - start) / len(gold)
    if len(predictions) < len(gold):
        raise InputError("Stopped before every post was read, so nothing was scored.")
    return Scores(list(zip(gold, predictions, strict=True))), seconds


def score_baseline(predict: Predictor, gold: Sequence[LabelledPost]) -> Timed:
    start = time.perf_counter()
    return _scored(gold, predict(gold), start)


def score_in_steps(method: Method, gold: Sequence[LabelledPost], run: Run) -> Iterator[int | Timed]:
    """Yield how many posts are done now and then, and last the result."""
    yield 0
    warm_up(method, run)
    predictions: list[Prediction] = []
    start = reported = time.perf_counter()
    for prediction in method.predict((post.post for post in gold), run):
        predictions.append(prediction)
        if time.perf_counter() - reported > 1:
            reported = time.perf_counter()
            yield len(predictions)
    yield _scored(gold, predictions, start)


def score_method(method: Method, gold: Sequence[LabelledPost], run: Run) -> Timed:
    """With a progress bar on a terminal."""
    with tqdm(desc=method.key, total=len(gold), unit=" posts", disable=None, leave=False) as bar:
        for step in score_in_steps(method, gold, run):
            if not isinstance(step, int):
                return step
            bar.update(step - bar.n)
    raise AssertionError("the last step is the result")


def figures_of(scores: Scores, seconds: float | None) -> dict[str, Any]:
    return {**scores.summary(), "seconds_per_post": seconds and float(f"{seconds:.3g}")}


def method_row(method: Method, setting: str, run: Run) -> Row:
    """A row that says what the method is, with no figures yet."""
    trained = method.manifest.trained
    return Row(
        method=method.key,
        name=method.name,
        setting=setting,
        family=method.manifest.family,
        base_model=method.manifest.base_model,
        training=", ".join(file.name for file in trained.data[:-1]) if trained else "",
        model=method.model_name(run),
        weights_sha256=trained.weights_sha256 if trained else "",
        recipe=trained.recipe.model_dump() if trained else {},
        seed=trained.recipe.seed if trained else run.seed,
    )


def filled(row: Row, scores: Scores, seconds: float) -> Row:
    letters = {"positive": "p", "negative": "n", "no_answer": "?"}
    labels = "".join(letters[prediction.label] for _, prediction in scores.pairs)
    answered = next((each.model for _, each in scores.pairs if each.label != "no_answer"), row.model)
    return row.model_copy(update={"figures": figures_of(scores, seconds), "labels": labels, "model": answered})
