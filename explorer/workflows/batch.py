"""Run several methods over posts: a stream of many, or one post with its answers as they come."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice, tee
from typing import TypeVar

from explorer.core.errors import InputError
from explorer.core.records import Post, Prediction
from explorer.data.results import Result
from explorer.methods.base import Method, Run
from explorer.methods.registry import DEFAULT, get_method

POLL_SECONDS = 0.5

T = TypeVar("T")


def at_most(posts: Iterable[T], limit: int) -> list[T]:
    kept = list(islice(posts, limit + 1))
    if len(kept) > limit:
        raise InputError(f"The page's limit is {limit:,} posts. Split the file, or use the command line.")
    return kept


def with_default(keys: Iterable[str]) -> list[Method]:
    """The chosen methods, then the default if it is not among them: only it can name suicidal thoughts."""
    chosen = sorted(map(get_method, set(keys)), key=lambda method: (method.manifest.order, method.key))
    if not chosen:
        raise InputError("Tick at least one method.")
    return chosen if any(method.key == DEFAULT for method in chosen) else [*chosen, get_method(DEFAULT)]


def run_posts(
    posts: Iterable[Post], methods: Sequence[Method], run: Run, done: int = 0
) -> Generator[Result, None, None]:
    """Lazily and in order, numbered from `done + 1`. Only the methods' chunks are in memory at once."""
    own, *copies = tee(posts, len(methods) + 1)
    answers = zip(*(method.predict(copy, run) for method, copy in zip(methods, copies, strict=True)), strict=False)
    for number, (predictions, post) in enumerate(zip(answers, own, strict=False), done + 1):
        yield Result(number, post, predictions)


def explain_post(text: str, method: Method, run: Run) -> Prediction:
    post = Post("1", text)
    if post.refusal:
        raise InputError(post.refusal)
    (prediction,) = method.predict([post], run)
    return prediction


def side_by_side(text: str, methods: Sequence[Method], run: Run) -> Iterator[dict[str, Prediction | str]]:
    """Yield, whenever it changes, each method's prediction or else what it is doing. Closing this stops the work."""
    if refusal := Post("1", text).refusal:
        raise InputError(refusal)
    state: dict[str, Prediction | str] = {method.key: "Reading the post…" for method in methods}

    def work(method: Method) -> None:
        own = replace(run, progress=lambda message: state.__setitem__(method.key, message))
        state[method.key] = explain_post(text, method, own)

    pool = ThreadPoolExecutor(len(methods))
    try:
        pending = {pool.submit(work, method) for method in methods}
        shown: dict[str, Prediction | str] = {}
        while pending:
            finished, pending = wait(pending, POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                future.result()
            if state != shown:
                shown = dict(state)
                yield shown
    finally:
        run.cancel.set()
        pool.shutdown(wait=False)


def time_left(done: int, total: int, seconds: float) -> str:
    if not done or seconds < 2:
        return ""
    left = seconds * (total - done) / done
    if left < 60:
        return f"about {max(5, round(left / 5) * 5)} seconds left"
    return f"about {left / 3600:.1f} hours left" if left > 5400 else f"about {max(2, round(left / 60))} minutes left"


def tokens_used(predictions: Iterable[Prediction]) -> int:
    counts = (each.details.get(name, 0) for each in predictions for name in ("input_tokens", "output_tokens"))
    return sum(count for count in counts if isinstance(count, int))
