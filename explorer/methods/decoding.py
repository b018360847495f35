"""Greedy decoding that copies: a quote's continuation is proposed from the post and verified in one pass.

A proposed token is kept only if it is the one that greedy decoding would have written, so the output is the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

MAX_DRAFT = 40
MAX_CONTEXT = 8


class CopyProposer:
    """`openings` are the fixed token runs that lead up to a quote, such as `positive explanation:`."""

    def __init__(self, source: Sequence[int], openings: Sequence[Sequence[int]], stops: Callable[[int], bool]) -> None:
        self.source, self.openings, self.stops = list(source), [list(each) for each in openings], stops

    def __call__(self, written: list[int]) -> list[int]:
        for opening in self.openings:
            for done in range(len(opening), 0, -1):
                if written[-done:] == opening[:done]:
                    return opening[done:]
        places = [at for at, token in enumerate(self.source) if token == written[-1]]
        if not places:
            return []
        start = max(places, key=lambda at: self._fit(written, at)) + 1
        draft = self.source[start : start + MAX_DRAFT]
        # Quotes end with sentences, and a rejected token is wasted work.
        return draft[: next((at + 1 for at, token in enumerate(draft) if self.stops(token)), len(draft))]

    def _fit(self, written: list[int], at: int) -> tuple[int, bool]:
        """How much of the output's end stands before this place, and whether a sentence starts there."""
        length = 1
        while length < min(MAX_CONTEXT, len(written), at + 1) and self.source[at - length] == written[-1 - length]:
            length += 1
        return length, at < length or self.stops(self.source[at - length])


@dataclass(slots=True)
class Writing:
    """One row's output so far, which may grow to `limit` tokens."""

    tokens: list[int]
    propose: Callable[[list[int]], list[int]]
    limit: int
    ended: bool = False

    def draft(self) -> list[int]:
        return self.propose(self.tokens)[: self.limit - len(self.tokens) - 1]

    def accept(self, draft: list[int], picks: list[int], end: int) -> bool:
        """Keep the model's picks up to the first that differs from the draft. Return whether the row goes on."""
        for pick, proposed in zip(picks, [*draft, None], strict=True):
            self.tokens.append(pick)
            self.ended = pick == end
            if self.ended or pick != proposed:
                break
        return not self.ended and len(self.tokens) < self.limit


def decode(network: Any, memory: torch.Tensor, mask: torch.Tensor, rows: Sequence[Writing]) -> None:
    """Write a batch of encoded inputs to their ends, dropping each row as it finishes.

    Rows advance unevenly, so the cache is cut back to the slowest, and the others are fed their newer tokens again.
    """
    cache, cached = None, 0
    while True:
        drafts = [row.draft() for row in rows]
        feeds = [torch.tensor(row.tokens[cached:] + draft) for row, draft in zip(rows, drafts, strict=True)]
        feed = pad_sequence(feeds, batch_first=True).to(memory.device)
        output = network(
            encoder_outputs=(memory,), attention_mask=mask, decoder_input_ids=feed, cache=cache, use_cache=True
        )
        going = []
        for at, (row, draft) in enumerate(zip(rows, drafts, strict=True)):
            picks = output.logits[at, : len(feeds[at])][-len(draft) - 1 :].argmax(-1).tolist()
            if row.accept(draft, picks, network.config.eos_token_id):
                going.append(at)
        if not going:
            return
        cache, fed = output.cache, cached + feed.shape[1]
        if len(going) < len(rows):
            kept = torch.tensor(going, device=memory.device)
            rows, memory, mask = [rows[at] for at in going], memory[kept], mask[kept]
            cache.batch_select_indices(kept)
        cached = min(len(row.tokens) for row in rows) - 1
        if cached < fed:
            cache.crop(cached - fed)
