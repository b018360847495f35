"""The one interface that every method has, and the promises that hold for all of them."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError, MethodError, describe
from explorer.core.language import NOT_ENGLISH, is_plainly_not_english
from explorer.core.quotation import mark_quoted
from explorer.core.records import Label, Post, Prediction, Span
from explorer.methods.decision import SENSITIVITIES
from explorer.methods.manifest import Manifest, Trained

CHUNK_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Server:
    """Where a chat method runs. An empty field takes its default."""

    url: str = ""
    model: str = ""
    key: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class Run:
    """All that belongs to one caller. A `hosted` caller starts no download and sets no server address."""

    sensitivity: str = "balanced"
    hosted: bool = False
    servers: Mapping[str, Server] = field(default_factory=dict)
    agreed_downloads: frozenset[str] = frozenset()
    examples: Path | None = None
    seed: int = 0
    cancel: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        if self.sensitivity not in SENSITIVITIES:
            raise InputError(f"The sensitivity must be one of: {', '.join(SENSITIVITIES)}.")


@dataclass(frozen=True, slots=True)
class Answer:
    """What a family works out for one post. `model` is given where it differs from the method's own."""

    label: Label
    score: float | None = None
    spans: Sequence[Span] = ()
    unmatched: Sequence[str] = ()
    reason: str | None = None
    model: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


Answerer = Callable[[Sequence[str]], Sequence[Answer]]


def no_answer(reason: str) -> Answer:
    return Answer("no_answer", reason=reason)


# A post whose run was cancelled halfway. It is left out, so that a later run reads it.
STOPPED = no_answer("Stopped before this post was read to its end.")


class Method(ABC):
    chunk_size = 16
    english_only = True

    def __init__(self, manifest: Manifest, folder: Path) -> None:
        self.manifest, self.folder = manifest, folder
        self.key, self.name = manifest.key, manifest.name

    @abstractmethod
    def open(self, run: Run) -> AbstractContextManager[Answerer]:
        """Load what is needed and give a function from texts to answers."""

    def needs(self, run: Run) -> str | None:
        """What the user must do before this method can answer, or None. Cheap: no model, no network."""
        if not self.manifest.trained:
            return f"Not trained yet. Run `symptom-explorer train {self.key}`."
        return None

    def destination(self, run: Run) -> str | None:
        """The host that posts are sent to, or None if they stay in this process."""
        return None

    def base_models(self) -> list[str]:
        """The Hub models that must be on disk for this method to answer."""
        return []

    def model_name(self, run: Run) -> str:
        trained = self.manifest.trained
        return self.manifest.base_model + (f" + {self.key}@{trained.weights_sha256[:8]}" if trained else "")

    @property
    def trained(self) -> Trained:
        if not self.manifest.trained:
            raise MethodError(f"{self.name} is not trained yet. Run `symptom-explorer train {self.key}`.")
        return self.manifest.trained

    def predict(self, posts: Iterable[Post], run: Run) -> Iterator[Prediction]:
        """Answer lazily and in order, until cancelled. Every failure becomes `no_answer` with its reason."""
        model = self.model_name(run)
        with ExitStack() as stack:
            answerer: Answerer | None = None
            failure: str | None = self.needs(run)
            for chunk in _chunks(posts, self.chunk_size):
                if run.cancel.is_set():
                    return
                refusals = [failure or self._refusal(post) for post in chunk]
                texts = [post.text for post, refusal in zip(chunk, refusals, strict=True) if not refusal]
                try:
                    if texts and not answerer:
                        answerer = stack.enter_context(self.open(run))
                    answers = iter(_each_on_its_own(answerer, texts) if answerer and texts else ())
                except Exception as error:
                    failure = describe(error)
                    refusals = [refusal or failure for refusal in refusals]
                for post, refusal in zip(chunk, refusals, strict=True):
                    answer = no_answer(refusal) if refusal else next(answers)
                    if answer is STOPPED:
                        return
                    yield self._prediction(post, answer, model)

    def _refusal(self, post: Post) -> str | None:
        if post.refusal:
            return post.refusal
        return NOT_ENGLISH if self.english_only and is_plainly_not_english(post.text) else None

    def _prediction(self, post: Post, answer: Answer, model: str) -> Prediction:
        return Prediction(
            id=post.id,
            text=post.text,
            method=self.key,
            model=answer.model or model,
            label=answer.label,
            score=None if answer.score is None else round(answer.score, 4),
            spans=mark_quoted(post.text, answer.spans),
            unmatched=tuple(answer.unmatched),
            reason=answer.reason,
            details=answer.details,
        )


def _each_on_its_own(answerer: Answerer, texts: Sequence[str]) -> Sequence[Answer]:
    """Answer together; after an error, one by one, so that a bad post costs only itself."""
    try:
        return answerer(texts)
    except MethodError:
        raise
    except Exception as error:
        if len(texts) == 1:
            return [no_answer(describe(error))]
        return [_each_on_its_own(answerer, [text])[0] for text in texts]


def _chunks(posts: Iterable[Post], size: int) -> Iterator[list[Post]]:
    chunk: list[Post] = []
    characters = 0
    for post in posts:
        chunk.append(post)
        characters += len(post.text)
        if len(chunk) == size or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
