"""The back end for OpenAI and compatible servers. Its errors are reworded: they may echo a post or a key."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openai

from explorer.core.errors import MethodError
from explorer.methods.base import Run
from explorer.methods.chat.prompt import REPLY_TOKENS, Message, Reply, estimate_tokens
from explorer.methods.chat.servers import HOST_BUDGET, OPENAI_URL, Endpoint

TIMEOUT_SECONDS = 120.0
RETRY_WAITS = (1.0, 4.0)
MAX_RETRY_AFTER = 20.0
CONCURRENCY = 4


class RemoteChat:
    def __init__(self, where: Endpoint, run: Run) -> None:
        self.where, self.run = where, run
        private = {} if where.url == OPENAI_URL else {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        headers: Any = private
        self.client = openai.OpenAI(
            base_url=where.url,
            api_key=where.key or "none",
            max_retries=0,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10.0),
            default_headers=headers,
            # A redirect would carry the post to an address that the user did not choose.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self.fatal: str | None = None
        self.options: dict[str, Any] = {"temperature": 0, "seed": run.seed, "max_tokens": REPLY_TOKENS}
        if where.url == OPENAI_URL:
            self.options["store"] = False

    count = staticmethod(estimate_tokens)

    def close(self) -> None:
        self.client.close()

    def models(self) -> list[str]:
        try:
            return sorted(str(model.id) for model in self.client.models.list().data)
        except openai.APIError as error:
            raise MethodError(self._fault(error)[0]) from None
        except (AttributeError, TypeError, ValueError):
            raise MethodError(f"{self.where.host} did not answer like an OpenAI-compatible server.") from None

    def replies(self, conversations: Sequence[list[Message]]) -> list[Reply]:
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            return list(pool.map(self._metered, conversations))

    def _failed(self, problem: str) -> Reply:
        return Reply(None, self.where.model, problem)

    def _metered(self, messages: list[Message]) -> Reply:
        if not self.where.metered or self.fatal:
            return self._ask(messages)
        most = estimate_tokens(messages) + REPLY_TOKENS
        try:
            HOST_BUDGET.reserve(most)
        except MethodError as error:
            return self._failed(str(error))
        reply = self._ask(messages)
        if used := reply.input_tokens + reply.output_tokens:
            HOST_BUDGET.refund(most - used)
        return reply

    def _ask(self, messages: list[Message]) -> Reply:
        waits = list(RETRY_WAITS)
        while not self.fatal and not self.run.cancel.is_set():
            options = dict(self.options)
            try:
                sent: Any = messages
                completion = self.client.chat.completions.create(model=self.where.model, messages=sent, **options)
                return self._read(completion, estimate_tokens(messages))
            except openai.APIError as error:
                if self._adapt(error, options):
                    continue
                problem, kind = self._fault(error)
                if kind in ("busy", "down") and waits:
                    self.run.cancel.wait(max(waits.pop(0), _retry_after(error)))
                    continue
                if kind in ("fatal", "down"):
                    self.fatal = problem
                return self._failed(problem)
            except ValueError:
                return self._read(None, 0)
        return self._failed(self.fatal or "Stopped before this post was sent.")

    def _adapt(self, error: openai.APIError, sent: dict[str, Any]) -> bool:
        """Servers differ in the options that they take. Drop or rename the one that this one names."""
        name = next((name for name in sent if name in (error.param or str(error.body))), None)
        if not name or not isinstance(error, openai.BadRequestError) or "support" not in str(error.body).lower():
            return False
        self.options = {key: value for key, value in sent.items() if key != name}
        if name == "max_tokens":
            self.options["max_completion_tokens"] = REPLY_TOKENS
        return True

    def _fault(self, error: openai.APIError) -> tuple[str, str]:
        """The message, and whether the fault is this `post`'s, `busy` (retry), `down` (retry, then stop) or `fatal`."""
        host, status, body = self.where.host, getattr(error, "status_code", 0), str(error.body).lower()
        if isinstance(error, openai.APITimeoutError):
            return f"{host} did not answer within {TIMEOUT_SECONDS:.0f} seconds. Try again later.", "down"
        if isinstance(error, openai.APIConnectionError):
            return f"{host} could not be reached. Check that the server is running and the address is right.", "down"
        if status in (401, 403):
            return f"{host} did not accept the API key. Paste a valid one in Methods.", "fatal"
        if status in (404, 410) or "model_not_found" in body or "deprecated" in body:
            return (
                f"{host} does not offer {self.where.model}: it may be retired. Choose another model in Methods.",
                "fatal",
            )
        if "insufficient_quota" in body:
            return f"The account at {host} has no credit left.", "fatal"
        if "content_filter" in body:
            return f"The content filter at {host} blocked this post. That says nothing about its symptoms.", "post"
        if status in (408, 409, 429) or status >= 500:
            return f"{host} is busy or failing (status {status}). Try again later.", "busy"
        if "context" in body:
            return f"The prompt is longer than the window at {host}. Lower the method's CONTEXT setting.", "post"
        return f"{host} rejected the request (status {status}).", "post"

    def _read(self, completion: Any, estimate: int) -> Reply:
        try:
            choice, usage = completion.choices[0], completion.usage
            text, refusal, finish = choice.message.content, choice.message.refusal, choice.finish_reason
            used = (int(usage.prompt_tokens or 0), int(usage.completion_tokens or 0)) if usage else (0, 0)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            return self._failed(f"{self.where.host} did not answer like an OpenAI-compatible server.")
        problem = None
        if finish == "content_filter":
            problem = "The server's content filter withheld the reply. That says nothing about the post's symptoms."
        elif refusal:
            problem = "The model refused to answer."
        elif finish == "length":
            problem = "The reply was cut off before its end."
        elif not isinstance(text, str) or not text.strip():
            problem = "The reply was empty."
        elif 0 < used[0] < estimate * 0.4:
            problem = (
                "The server read only part of the prompt. Raise its window, or lower the method's CONTEXT setting."
            )
        return Reply(None if problem else text, str(completion.model or self.where.model)[:200], problem, *used)


def _retry_after(error: openai.APIError) -> float:
    try:
        return min(float(error.response.headers["retry-after"]), MAX_RETRY_AFTER)
    except (AttributeError, KeyError, ValueError):
        return 0.0
