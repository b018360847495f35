"""How the tagger reads a post: sentences tokenised one by one and packed into windows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from explorer.core.normalise import canonical
from explorer.core.records import Range
from explorer.core.sentences import pack, split_sentences


@dataclass(frozen=True, slots=True)
class Window:
    """`sentences` are character ranges in the post; `tokens` are the same sentences' ranges in `ids`."""

    ids: list[int]
    sentences: list[Range]
    tokens: list[Range]

    def pooling(self) -> NDArray[np.float32]:
        """The matrix that averages token vectors into sentence vectors."""
        matrix = np.zeros((len(self.tokens), len(self.ids)), dtype=np.float32)
        for row, (start, end) in enumerate(self.tokens):
            matrix[row, start:end] = 1 / (end - start)
        return matrix


class WindowEncoder:
    def __init__(self, tokenizer: Tokenizer, budget: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self._budget = budget
        self._first, self._last = tokenizer.encode("").ids

    def __call__(self, text: str) -> list[Window]:
        pieces: list[tuple[Range, list[int]]] = []
        for start, end in split_sentences(text):
            ids = self._tokenizer.encode(canonical(text[start:end]), add_special_tokens=False).ids
            # A sentence of more tokens than a window is read in parts that share its range.
            pieces += [((start, end), ids[at : at + self._budget]) for at in range(0, len(ids), self._budget)]
        windows = []
        for members in pack([len(ids) for _, ids in pieces], self._budget):
            ids, tokens = [self._first], []
            for index in members:
                tokens.append((len(ids), len(ids) + len(pieces[index][1])))
                ids += pieces[index][1]
            windows.append(Window([*ids, self._last], [pieces[index][0] for index in members], tokens))
        return windows
