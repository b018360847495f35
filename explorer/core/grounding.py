"""Find a generated quote in the post: exactly, then normalised, then by a bounded fuzzy match."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from rapidfuzz import fuzz

from explorer.core.records import Range, Span

MIN_SIMILARITY = 86
# These bound the work for one quote, however long or repetitive the post is.
FUZZY_LENGTHS = range(12, 1500)
SEED_LENGTH = 6
MAX_SEEDS = 24
MAX_OCCURRENCES = 50
MAX_CANDIDATES = 3
EDGE_SEARCH = 12


@dataclass(frozen=True, slots=True)
class Grounded:
    spans: tuple[Span, ...]
    unmatched: tuple[str, ...]


def ground(text: str, quotes: Iterable[str], window: Range | None = None) -> Grounded:
    """Place each quote in the post, or in one window of it. A repeated quote takes the next occurrence."""
    offset, end = window or (0, len(text))
    finder = _Finder(text[offset:end])
    found: list[Range] = []
    unmatched: list[str] = []
    for quote in filter(None, (quote.strip() for quote in quotes)):
        places = finder.places(quote)
        if not places:
            unmatched.append(quote)
        elif free := [place for place in places if place not in found]:
            after = found[-1][1] if found else 0
            found.append(next((place for place in free if place[0] >= after), free[0]))
    spans = tuple(Span(offset + start, offset + stop) for start, stop in _merged(found))
    return Grounded(spans, tuple(dict.fromkeys(unmatched)))


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def letters(text: str) -> tuple[str, list[int]]:
    """The text's letters and digits, folded, with the position that each came from."""
    kept = [
        (letter, at)
        for at, character in enumerate(text)
        if character.isalnum()
        for letter in unicodedata.normalize("NFKD", character).casefold()
        if letter.isalnum()
    ]
    return "".join(letter for letter, _ in kept), [at for _, at in kept]


def _occurrences(haystack: str, needle: str) -> Iterator[int]:
    at = haystack.find(needle)
    while at >= 0:
        yield at
        at = haystack.find(needle, at + len(needle))


def _best_edges(needle: str, haystack: str, start: int, end: int) -> Range:
    """An alignment is as long as the quote, but the passage is longer if the quote dropped something."""
    starts = range(max(0, start - EDGE_SEARCH), min(start + EDGE_SEARCH, end))
    start = max(starts, key=lambda at: fuzz.ratio(needle, haystack[at:end]))
    ends = range(max(start + 1, end - EDGE_SEARCH), min(end + EDGE_SEARCH, len(haystack)) + 1)
    return start, max(ends, key=lambda at: fuzz.ratio(needle, haystack[start:at]))


class _Finder:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def folded(self) -> tuple[str, list[int]]:
        return letters(self.text)

    def places(self, quote: str) -> list[Range]:
        if exact := self._whole_words((at, at + len(quote)) for at in _occurrences(self.text, quote)):
            return exact
        needle = letters(quote)[0]
        if not needle:
            return []
        haystack, origin = self.folded
        loose = self._whole_words(
            (origin[at], origin[at + len(needle) - 1] + 1) for at in _occurrences(haystack, needle)
        )
        return [self._with_punctuation(place, quote) for place in loose or self._fuzzy(needle)]

    def _inside_word(self, at: int) -> bool:
        """Scripts written without spaces have no word edges to respect."""
        pair = self.text[max(at - 1, 0) : at + 1]
        return len(pair) == 2 and at > 0 and pair.isascii() and pair.isalnum()

    def _whole_words(self, places: Iterable[Range]) -> list[Range]:
        whole = (place for place in places if not any(map(self._inside_word, place)))
        return list(islice(whole, MAX_OCCURRENCES))

    def _fuzzy(self, needle: str) -> list[Range]:
        """Short seeds of the quote vote for where it starts; only the best few places are aligned."""
        if len(needle) not in FUZZY_LENGTHS:
            return []
        haystack, origin = self.folded
        slack, seed = len(needle) // 4 + SEED_LENGTH, max(SEED_LENGTH, len(needle) // 10)
        votes: Counter[int] = Counter()
        for at in range(0, len(needle) - seed + 1, max(2, len(needle) // MAX_SEEDS)):
            hits = islice(_occurrences(haystack, needle[at : at + seed]), MAX_OCCURRENCES)
            votes.update({max(hit - at, 0) // slack for hit in hits})
        matches = []
        for bucket, _ in votes.most_common(MAX_CANDIDATES):
            low = max(0, (bucket - 1) * slack)
            region = haystack[low : (bucket + 2) * slack + len(needle)]
            if match := fuzz.partial_ratio_alignment(needle, region, score_cutoff=MIN_SIMILARITY - 10):
                start, end = _best_edges(needle, haystack, low + match.dest_start, low + match.dest_end)
                # A post that is only a small part of the quote aligns perfectly, yet the quote is not in it.
                if (similarity := fuzz.ratio(needle, haystack[start:end])) >= MIN_SIMILARITY:
                    matches.append((similarity, origin[start], origin[end - 1] + 1))
        if not matches:
            return []
        _, start, end = max(matches)
        while self._inside_word(start):
            start -= 1
        while self._inside_word(end):
            end += 1
        return [(start, end)]

    def _with_punctuation(self, place: Range, quote: str) -> Range:
        start, end = place
        while not quote[-1].isalnum() and end < len(self.text) and self.text[end] in ".!?…\"”’')":
            end += 1
        return start, end
