"""The study's one-step and two-step methods. Both judge each window, then quote from those that are positive."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.errors import MethodError
from explorer.core.grounding import ground
from explorer.core.records import Range, Span
from explorer.methods import formats
from explorer.methods.base import Answer, Answerer, Method, Run, no_answer
from explorer.methods.cache import MODELS
from explorer.methods.decision import decide
from explorer.methods.hub import on_disk
from explorer.methods.manifest import Manifest

WRONG_FORM = "The model's output did not have the expected form, so it gives no answer for this post."

# From a post, one of its windows, the window's token ids and its encoding, to the quotes; None for the wrong form.
Quoter = Callable[[str, Range, list[int], Any], list[str] | None]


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
        windows = [judge.windows(text) for text in texts]
        verdicts = iter(judge.judge([ids for row in windows for _, ids in row]))
        return [
            self._answer_post(text, row, [next(verdicts) for _ in row], quote, run)
            for text, row in zip(texts, windows, strict=True)
        ]

    def _answer_post(
        self,
        text: str,
        windows: Sequence[tuple[Range, list[int]]],
        verdicts: Sequence[tuple[float | None, Any]],
        quote: Quoter,
        run: Run,
    ) -> Answer:
        logits = np.array([-1e4 if odds is None else odds for odds, _ in verdicts])
        score, evidence = decide(logits, self.trained.calibration, run.sensitivity)
        malformed = sum(odds is None for odds, _ in verdicts)
        spans: list[Span] = []
        unmatched: list[str] = []
        for at in evidence:
            if run.cancel.is_set():
                return no_answer("Stopped before this post was read to its end.")
            quotes = quote(text, *windows[at], verdicts[at][1])
            malformed += quotes is None
            found = ground(text, quotes or (), windows[at][0])
            spans += found.spans
            unmatched += found.unmatched
        details = {"sensitivity": run.sensitivity}
        if spans or unmatched:
            reason = (
                "Part of this post got output of the wrong form, so evidence may be missing." if malformed else None
            )
            return Answer("positive", score, spans, unmatched, reason, details=details)
        return no_answer(WRONG_FORM) if malformed else Answer("negative", score, details=details)


class OneStep(FineTuned):
    @contextmanager
    def open(self, run: Run) -> Iterator[Answerer]:
        with self.network(run) as writer:

            def quote(text: str, window: Range, ids: list[int], memory: Any) -> list[str] | None:
                return formats.parse_target(writer.write(ids, memory, positive=True) or "", self.manifest.prompting)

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

            def quote(text: str, window: Range, *_: Any) -> list[str] | None:
                parts = [formats.parse_explanations(writer.write(ids) or "") for _, ids in writer.windows(text, window)]
                return [quote for part in parts for quote in part or ()] or None

            yield lambda texts: self.answer(texts, classifier, quote, run)
