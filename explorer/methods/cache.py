"""Loaded weights, shared by all callers: each loads once, and none is dropped while in use."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from explorer.core.errors import ExplorerError, MethodError
from explorer.core.settings import Settings


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Loaded = TypeVar("Loaded", bound=Sized)


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    model: Any = None


class ModelCache:
    def __init__(self, budget_bytes: Callable[[], float]) -> None:
        self._budget = budget_bytes
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def use(self, key: Hashable, name: str, load: Callable[[], Loaded]) -> Iterator[Loaded]:
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            entry.users += 1
        try:
            with entry.lock:
                if entry.model is None:
                    entry.model = _explained(name, load)
            self._trim()
            yield entry.model
        finally:
            with self._lock:
                entry.users -= 1
            self._trim()

    def _trim(self) -> None:
        """Drop idle models, least recently used first. The latest stays even if it alone is over the budget."""
        with self._lock:
            sizes = {key: entry.model.nbytes for key, entry in self._entries.items() if entry.model is not None}
            excess = sum(sizes.values()) - self._budget()
            for key in list(sizes)[:-1]:
                if excess > 0 and not self._entries[key].users:
                    excess -= sizes[key]
                    del self._entries[key]


def _explained(name: str, load: Callable[[], Loaded]) -> Loaded:
    try:
        return load()
    except (ExplorerError, MemoryError):
        raise
    except Exception as error:
        raise MethodError(
            f"The files of {name} could not be loaded ({type(error).__name__}); they may be damaged. "
            "Install or train it again."
        ) from None


MODELS = ModelCache(lambda: Settings.from_environment().memory_gb * 1e9)
