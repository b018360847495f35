"""Which server a chat method talks to, and whose key pays. A key goes only to the address that it was given for."""

import os
import threading
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from explorer.core.errors import MethodError
from explorer.core.settings import PREFIX, Settings, method_prefix, setting
from explorer.methods.base import Run, Server
from explorer.methods.manifest import Chat

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True, slots=True)
class Endpoint:
    """`metered` means that a visitor is spending the host's key."""

    url: str
    model: str
    key: str = field(repr=False)
    metered: bool = False

    @property
    def host(self) -> str:
        return host_of(self.url) or "an invalid address"


def host_of(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        return None
    return parts.hostname + port if parts.scheme in ("http", "https") and parts.hostname else None


def endpoint(key: str, chat: Chat, run: Run) -> Endpoint | None:
    """The visitor's choices over the environment over the manifest. None means that the model runs locally."""
    prefix, own = method_prefix(key), run.servers.get(key, Server())
    usual_url = setting(prefix + "URL", chat.url).rstrip("/")
    url = usual_url if run.hosted else own.url.rstrip("/") or usual_url
    if not url:
        return None
    usual_model = setting(prefix + "MODEL", chat.model)
    if own.key and own.url.rstrip("/") in ("", url):
        return Endpoint(url, own.model or usual_model, own.key)
    host_key = setting(prefix + "KEY") if url == usual_url else ""
    if url == OPENAI_URL:
        host_key = host_key or os.environ.get("OPENAI_API_KEY", "").strip()
    if run.hosted:
        return Endpoint(url, usual_model, host_key, metered=bool(host_key))
    return Endpoint(url, own.model or usual_model, host_key)


def endpoint_needs(where: Endpoint) -> str | None:
    if not host_of(where.url):
        return "Its server address must start with http:// or https://. Correct it in Methods."
    if not where.key.isascii() or not where.key.isprintable():
        return "Its API key holds characters that no key has. Paste it again in Methods."
    if where.metered and HOST_BUDGET.left() <= 0:
        return "Needs your own API key, as the host's is not open to visitors or is used up. Paste one in Methods."
    if where.url == OPENAI_URL and not where.key:
        return "Needs an OpenAI API key. Paste one in Methods, or set OPENAI_API_KEY."
    return None


class Budget:
    """Tokens that visitors may spend on the host's key until the app restarts."""

    def __init__(self) -> None:
        self._spent = 0
        self._lock = threading.Lock()

    def left(self) -> int:
        return Settings.from_environment().host_key_tokens - self._spent

    def reserve(self, tokens: int) -> None:
        with self._lock:
            if tokens > self.left():
                raise MethodError(
                    f"The host's budget ({PREFIX}HOST_KEY_TOKENS) is used up. Paste your own key in Methods."
                )
            self._spent += tokens

    def refund(self, tokens: int) -> None:
        with self._lock:
            self._spent -= tokens


HOST_BUDGET = Budget()
