"""Greedy decoding that copies: a quote's continuation is proposed from the post and verified in one pass.

A proposed token is kept only if it is the one that greedy decoding would have written, so the output is the same.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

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


def decode(
    network: Any, memory: torch.Tensor, lead: Sequence[int], propose: Callable[[list[int]], list[int]], limit: int
) -> tuple[list[int], bool]:
    """Continue `lead` for one encoded input. Return all the tokens, and whether the model ended them within `limit`."""
    written, cache, cached = list(lead), None, 0
    end = network.config.eos_token_id
    while len(written) < limit:
        draft = propose(written)[: limit - len(written) - 1]
        feed = torch.tensor([written[cached:] + draft], device=memory.device)
        output = network(encoder_outputs=(memory,), decoder_input_ids=feed, cache=cache, use_cache=True)
        picks = output.logits[0, -len(draft) - 1 :].argmax(-1).tolist()
        accepted = next((at for at, token in enumerate(draft) if token != picks[at]), len(draft))
        cache, cached = output.cache, len(written) + accepted
        if accepted < len(draft):
            cache.crop(accepted - len(draft))
        for token in picks[: accepted + 1]:
            written.append(token)
            if token == end:
                return written, True
    return written, False
