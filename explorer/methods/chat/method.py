"""A few-shot method: the same prompt and parser, whichever back end answers."""

import importlib.util
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from explorer.core.errors import MethodError
from explorer.core.grounding import ground
from explorer.core.records import LabelledPost, Range
from explorer.core.settings import PREFIX, method_prefix, setting
from explorer.methods.base import STOPPED, Answer, Answerer, Method, Run, no_answer
from explorer.methods.cache import MODELS
from explorer.methods.chat.prompt import POST_TOKENS, Reply, conversation, draw_shots, question
from explorer.methods.chat.reply import parse_reply
from explorer.methods.chat.servers import Endpoint, endpoint, endpoint_needs
from explorer.methods.hub import on_disk
from explorer.methods.manifest import Chat
from explorer.methods.windows import fitting_windows

WINDOW_WORDS = 300
UNREADABLE = "The reply gave no clear label: the model refused, or wrote something else."


class ChatMethod(Method):
    chunk_size = 4
    english_only = False

    @property
    def chat(self) -> Chat:
        return self.manifest.chat or Chat(model=self.manifest.base_model)

    def endpoint(self, run: Run) -> Endpoint | None:
        return endpoint(self.key, self.chat, run)

    def destination(self, run: Run) -> str | None:
        where = self.endpoint(run)
        return where.host if where else None

    def model_name(self, run: Run) -> str:
        where = self.endpoint(run)
        return where.model if where else super().model_name(run)

    def needs(self, run: Run) -> str | None:
        if where := self.endpoint(run):
            return endpoint_needs(where)
        if self.manifest.recipes and not self.manifest.trained:
            return f"Not trained yet. Run `symptom-explorer train {self.key}` on a GPU, or give it a server in Methods."
        if not importlib.util.find_spec("bitsandbytes"):
            return "Needs bitsandbytes, which this system lacks. Give it a server in Methods instead."
        if self.chat.download_gb and not on_disk(self.manifest.base_model):
            if run.hosted:
                return "The host has not installed this model."
            if self.key not in run.agreed_downloads:
                return self._memory_shortfall() or (
                    f"Needs a {self.chat.download_gb:g} GB download and {self.chat.memory_gb:g} GB of memory. Agree in "
                    f"Methods or run `symptom-explorer download {self.key}`, or give it a server."
                )
        return None

    def _memory_shortfall(self) -> str | None:
        import psutil

        free = psutil.virtual_memory().available / 1e9
        if free >= self.chat.memory_gb or shutil.which("nvidia-smi"):
            return None
        return (
            f"Needs {self.chat.memory_gb:g} GB of memory and {free:.1f} GB is free. "
            "Give it a server in Methods instead."
        )

    def check_memory(self) -> None:
        import torch

        problem = self._memory_shortfall()
        if torch.cuda.is_available() and (free := torch.cuda.mem_get_info()[0] / 1e9) < self.chat.memory_gb:
            problem = f"Needs {self.chat.memory_gb:g} GB of GPU memory and {free:.1f} GB is free."
        if problem:
            raise MethodError(problem)

    def offered_models(self, run: Run) -> list[str]:
        from explorer.methods.chat.remote import RemoteChat

        where = self.endpoint(run)
        if not where or where.metered:
            return []
        if problem := endpoint_needs(where):
            raise MethodError(problem)
        with closing(RemoteChat(where, run)) as backend:
            return backend.models()

    @contextmanager
    def backend(self, run: Run) -> Iterator[Any]:
        if where := self.endpoint(run):
            from explorer.methods.chat.remote import RemoteChat

            with closing(RemoteChat(where, run)) as remote:
                yield remote
            return
        from explorer.methods.chat.local import LocalChat, LocalWeights

        def load() -> LocalWeights:
            self.check_memory()
            return LocalWeights(self.manifest, self.folder, run)

        with MODELS.use((self.folder, self.model_name(run)), self.name, load) as weights:
            yield LocalChat(weights, self.chat.form, self.model_name(run), run)

    def shots(self, backend: Any, run: Run) -> list[LabelledPost]:
        name = method_prefix(self.key) + "CONTEXT"
        context = setting(name, str(self.chat.context_tokens))
        if not context.isdecimal():
            raise MethodError(f"{PREFIX}{name} must be a whole number of tokens.")
        return draw_shots(run.examples, run.seed, int(context), backend.count)

    @contextmanager
    def open(self, run: Run) -> Iterator[Answerer]:
        with self.backend(run) as backend:
            shots = self.shots(backend, run)

            def size(text: str) -> range:
                return range(backend.count([{"role": "user", "content": question(text)}]))

            def answer(texts: Sequence[str]) -> list[Answer]:
                windows = [[w for w, _ in fitting_windows(text, WINDOW_WORDS, POST_TOKENS, size)] for text in texts]
                rows = list(zip(texts, windows, strict=True))
                replies = iter(backend.replies([conversation(shots, t[a:b]) for t, row in rows for a, b in row]))
                answers = [_combine(text, [(at, next(replies)) for at in row], len(shots)) for text, row in rows]
                return [STOPPED if each.reason and run.cancel.is_set() else each for each in answers]

            yield answer


def _combine(text: str, replies: Sequence[tuple[Range, Reply]], shots: int) -> Answer:
    """A post is negative only if every one of its windows was answered, and answered so."""
    parsed = [(window, reply, parse_reply(reply.text or "")) for window, reply in replies]
    problem = next((reply.problem or UNREADABLE for _, reply, result in parsed if not result), None)
    found = [ground(text, result.quotes, window) for window, _, result in parsed if result and result.positive]
    if found:
        spans = [span for each in found for span in each.spans]
        reason = problem and f"Part of this post got no answer, so evidence may be missing. {problem}"
        answer = Answer("positive", None, spans, [quote for each in found for quote in each.unmatched], reason)
    else:
        answer = no_answer(problem) if problem else Answer("negative")
    details = {
        "examples": shots,
        "input_tokens": sum(reply.input_tokens for _, reply in replies),
        "output_tokens": sum(reply.output_tokens for _, reply in replies),
    }
    answered = [reply for _, reply in replies if reply.text] or [replies[0][1]]
    return replace(answer, model=answered[0].model, details=details)
