"""The study's one-step and two-step methods. Both judge each window, then quote from those that are positive."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.errors import MethodError
from explorer.core.grounding import ground
from explorer.core.records import Range
from explorer.methods import formats
from explorer.methods.base import STOPPED, Answer, Answerer, Method, Run, no_answer
from explorer.methods.cache import MODELS
from explorer.methods.decision import decide
from explorer.methods.hub import on_disk
from explorer.methods.manifest import Manifest

WRONG_FORM = "The model's output did not have the expected form, so it gives no answer for this post."
PARTLY_WRONG_FORM = "Part of this post got output of the wrong form, so evidence may be missing."
# Windows are quoted from in groups of this many, between which a run can be stopped.
QUOTED_AT_ONCE = 32


@dataclass(slots=True)
class Passage:
    """One window of a post, as a network judged it. `odds` and `quotes` are None for output of the wrong form."""

    text: str
    place: Range
    ids: list[int]
    odds: float | None = None
    encoding: Any = None
    quotes: Sequence[str] | None = ()


Quoter = Callable[[Sequence[Passage]], Iterable[list[str] | None]]


class FineTuned(Method):
    """A method that is, or begins with, one fine-tuned network."""

    def needs(self, run: Run) -> str | None:
        if run.hosted and (missing := [name for name in self.base_models() if not on_disk(name)]):
            return f"The host has not installed its base model, {missing[0]}."
        return super().needs(run)

    def base_models(self) -> list[str]:
        trained, prompting = self.manifest.trained, self.manifest.prompting
        base = trained.recipe.base_model if trained and trained.recipe.lora_rank else ""
        return [name for name in (base, prompting.source, prompting.tokenizer) if name]

    def network(self, run: Run) -> AbstractContextManager[Any]:
        def load() -> Any:
            from explorer.methods import networks

            kind = networks.Writer if self.trained.recipe.writes_text else networks.Classifier
            return kind(self.manifest, self.folder, run)

        return MODELS.use((self.folder, self.trained.weights_sha256), self.name, load)

    def answer(self, texts: Sequence[str], judge: Any, quote: Quoter, run: Run) -> list[Answer]:
        posts = [[Passage(text, *window) for window in judge.windows(text)] for text in texts]
        passages = [passage for post in posts for passage in post]
        for passage, verdict in zip(passages, judge.judge([passage.ids for passage in passages]), strict=True):
            passage.odds, passage.encoding = verdict
        scores, positive = [], []
        for post in posts:
            logits = np.array([-1e4 if passage.odds is None else passage.odds for passage in post])
            score, evidence = decide(logits, self.trained.calibration, run.sensitivity)
            scores.append(score)
            positive += [post[at] for at in evidence]
        for start in range(0, len(positive), QUOTED_AT_ONCE):
            if run.cancel.is_set():
                return [STOPPED] * len(texts)
            group = positive[start : start + QUOTED_AT_ONCE]
            for passage, quotes in zip(group, quote(group), strict=True):
                passage.quotes = quotes
        return [_grounded(post, score, run) for post, score in zip(posts, scores, strict=True)]


def _grounded(post: Sequence[Passage], score: float, run: Run) -> Answer:
    found = [ground(passage.text, passage.quotes, passage.place) for passage in post if passage.quotes]
    spans = [span for each in found for span in each.spans]
    unmatched = [quote for each in found for quote in each.unmatched]
    malformed = any(passage.odds is None or passage.quotes is None for passage in post)
    details = {"sensitivity": run.sensitivity}
    if spans or unmatched:
        return Answer("positive", score, spans, unmatched, PARTLY_WRONG_FORM if malformed else None, details=details)
    if malformed or any(passage.quotes for passage in post):
        return no_answer(WRONG_FORM)
    return Answer("negative", score, details=details)


class OneStep(FineTuned):
    @contextmanager
    def open(self, run: Run) -> Iterator[Answerer]:
        with self.network(run) as writer:

            def quote(passages: Sequence[Passage]) -> list[list[str] | None]:
                outputs = writer.write([each.ids for each in passages], [each.encoding for each in passages])
                return [formats.parse_target(output or "", self.manifest.prompting) for output in outputs]

            yield lambda texts: self.answer(texts, writer, quote, run)


class Explainer(FineTuned):
    def open(self, run: Run) -> AbstractContextManager[Answerer]:
        raise MethodError("The explainer answers only as the second half of a two-step method.")


class TwoStep(FineTuned):
    def __init__(self, manifest: Manifest, folder: Path, explainer: Explainer) -> None:
        super().__init__(manifest, folder)
        self.explainer = explainer

    def needs(self, run: Run) -> str | None:
        return super().needs(run) or self.explainer.needs(run)

    def base_models(self) -> list[str]:
        return [*super().base_models(), *self.explainer.base_models()]

    def model_name(self, run: Run) -> str:
        return f"{super().model_name(run)}, then {self.explainer.model_name(run)}"

    @contextmanager
    def open(self, run: Run) -> Iterator[Answerer]:
        with self.network(run) as classifier, self.explainer.network(run) as writer:

            def quote(passages: Sequence[Passage]) -> Iterator[list[str] | None]:
                windows = [writer.windows(each.text, each.place) for each in passages]
                outputs = iter(writer.write([ids for row in windows for _, ids in row]))
                for row in windows:
                    parts = [formats.parse_explanations(next(outputs) or "") for _ in row]
                    yield [quote for part in parts for quote in part or ()] or None

            yield lambda texts: self.answer(texts, classifier, quote, run)
