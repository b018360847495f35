"""Windows of whole sentences that fit a model's input."""

from collections.abc import Callable, Sized
from typing import TypeVar

from explorer.core.records import Range
from explorer.core.sentences import word_windows

Tokens = TypeVar("Tokens", bound=Sized)


def fitting_windows(
    text: str, max_words: int, max_tokens: int, encode: Callable[[str], Tokens]
) -> list[tuple[Range, Tokens]]:
    """Cover a post with windows and their tokens. One that has too many tokens is halved, never cut short."""
    pending, windows = word_windows(text, max_words)[::-1], []
    while pending:
        start, end = pending.pop()
        tokens = encode(text[start:end])
        if len(tokens) <= max_tokens or end - start < 2:
            windows.append(((start, end), tokens))
        else:
            middle = (start + end) // 2
            space = text.rfind(" ", (start + middle) // 2 + 1, middle + 1)
            cut = space if space > 0 else middle
            pending += [(cut, end), (start, cut)]
    return windows
