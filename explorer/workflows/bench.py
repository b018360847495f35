"""Time our methods and the baselines in one run, warm, on the same posts and threads."""

import importlib.util
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import psutil
import torch

from explorer.core.errors import InputError
from explorer.core.hardware import cores, hardware
from explorer.core.records import Post, Prediction
from explorer.core.settings import bundled
from explorer.data.labelled import json_line, read_labelled
from explorer.methods.base import Method, Run
from explorer.methods.fine_tuned import OneStep
from explorer.methods.networks import Writer
from explorer.methods.registry import DEFAULT, get_method
from explorer.workflows import stock
from explorer.workflows.scoring import warm_up

SINGLE_POSTS = 5
# Model-written posts are short, so this many are joined to make one of a usual length.
JOINED = 4


def _seconds(work: Callable[[], object], repeats: int = 2) -> float:
    """The best of a few runs, the first of which also warms it."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _line(what: str, against: str, ours: float, theirs: float) -> str:
    return f"| {what} | {against} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f}x |"


def _texts(path: Path | None, count: int) -> tuple[list[str], list[str]]:
    """A file's worth of posts, and a few positive ones."""
    posts = read_labelled(path or bundled("assets") / "corpus" / "train_written.jsonl")
    random.Random(0).shuffle(posts)
    size = 1 if path else JOINED
    groups = [posts[at : at + size] for at in range(0, len(posts), size)]
    texts = [(" ".join(post.text for post in group), any(post.positive for post in group)) for group in groups]
    positives = [text for text, positive in texts if positive][:SINGLE_POSTS]
    if not positives:
        raise InputError("The benchmark needs some positive posts.")
    return [text for text, _ in texts[:count]], positives


def _answer(method: Method, texts: Iterable[str]) -> list[Prediction]:
    return list(method.predict((Post("", text) for text in texts), Run()))


def _ours(method: Method, texts: Sequence[str]) -> float:
    return _seconds(lambda: _answer(method, texts))


def _one_at_a_time(timer: Callable[[Sequence[str]], float], texts: Sequence[str]) -> float:
    return sum(timer([text]) for text in texts) / len(texts)


def _process(*arguments: str) -> tuple[float, float]:
    """A whole process's seconds and its peak memory in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, process.memory_info().rss)
        except psutil.Error:
            break
        time.sleep(0.02)
    if process.wait():
        raise InputError(f"`python {' '.join(arguments)}` failed, so it could not be timed.")
    return time.perf_counter() - start, peak / 1e6


def _writer_lines(method: OneStep, file: Sequence[str], positives: Sequence[str]) -> Iterator[str]:
    warm_up(method, Run())
    what, ours = f"`{method.key}`, one positive post", _one_at_a_time(lambda texts: _ours(method, texts), positives)
    writer = Writer(method.manifest, method.folder, Run(), packed=False)

    def generate(texts: Sequence[str]) -> float:
        return _seconds(lambda: stock.generate(writer, texts))

    yield _line(what, "stock `generate`", ours, _one_at_a_time(generate, positives))
    if importlib.util.find_spec("ctranslate2"):
        translate = stock.ctranslate2(writer)
        yield _line(what, "CTranslate2 int8", ours, _one_at_a_time(lambda t: _seconds(lambda: translate(t)), positives))
    yield _line(f"`{method.key}`, a file", "stock `generate`, sorted batches", _ours(method, file), generate(file))


def run_bench(posts: Path | None, count: int, large: bool) -> Iterator[str]:
    file, positives = _texts(posts, count)
    torch.set_num_threads(cores())
    tagger = get_method(DEFAULT)
    warm_up(tagger, Run())
    words = sum(len(text.split()) for text in file) / len(file)
    yield f"{hardware()}; {cores()} threads. A file is {len(file)} posts of {words:.0f} words on average.\n"
    yield "| what | against | ours | theirs | ours is faster by |\n| --- | --- | --- | --- | --- |"
    encoder, whole = stock.encoder(tagger), _ours(tagger, file)
    yield _line("`tagger`, a file", "stock transformers, fp32, sorted batches", whole, _seconds(lambda: encoder(file)))
    if large:
        (prediction,) = _answer(tagger, positives[:1])
        forced = _seconds(stock.forced_t5_large(prediction))
        yield _line("`tagger`, one post", "t5-large writing the same evidence", _ours(tagger, positives[:1]), forced)
    for method in map(get_method, ("wt5", "wbart")):
        if isinstance(method, OneStep) and not method.needs(Run()):
            yield from _writer_lines(method, file, positives)
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch) / "post.jsonl", Path(scratch) / "out.jsonl"
        source.write_text(json_line({"text": positives[0]}), encoding="utf-8")
        ours, memory = min(_process("-m", "explorer", "predict", str(source), "-o", str(output)) for _ in range(2))
    theirs = min(_process("-c", "import torch, transformers") for _ in range(2))[0]
    yield _line("`predict` of one post, whole process", "`import torch, transformers`", ours, theirs)
    yield f"\n`tagger`: that process peaked at {memory:.0f} MB."
    yield _scaling(tagger, file)
    yield _steadiness(tagger, file)


def _scaling(method: Method, file: Sequence[str]) -> str:
    def growth(small: Sequence[str], large: Sequence[str]) -> float:
        # The long run stands between two halves of ten short ones, so that a drift in speed falls on both sides.
        def five() -> float:
            return _seconds(lambda: [_answer(method, small) for _ in range(5)], 1)

        before, whole, after = five(), _seconds(lambda: _answer(method, large), 1), five()
        return 10 * whole / (before + after)

    long = " ".join(file[:10])
    return (
        f"Ten times the posts took {growth(file, [*file] * 10):.1f} times as long, "
        f"and a post ten times as long {growth([long], [' '.join([long] * 10)]):.1f}."
    )


def _steadiness(method: Method, texts: Sequence[str]) -> str:
    """How often a habit of typing changes the label or the symptoms."""
    habits: dict[str, Callable[[str], str]] = {
        "lower case": str.lower,
        "upper case": str.upper,
        "curly quotes": lambda text: text.replace("'", "’"),
        "no apostrophes": lambda text: text.replace("'", "").replace("’", ""),
        "a pasted link": lambda text: f"{text} https://example.org/a?b=1",
    }

    def answers(change: Callable[[str], str]) -> list[tuple[str, list[str]]]:
        return [(p.label, p.symptoms) for p in _answer(method, map(change, texts))]

    usual = answers(str)
    changed = {name: sum(a != b for a, b in zip(usual, answers(habit), strict=True)) for name, habit in habits.items()}
    return (
        f"Of {len(texts)} answers, these changed: " + ", ".join(f"{n} with {name}" for name, n in changed.items()) + "."
    )
