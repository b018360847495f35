"""Cut a post into sentences as people really write them, and pack sentences into windows."""

import re
from collections.abc import Iterator, Sequence

from explorer.core.records import Range

MAX_WORDS = 40
MIN_CLAUSE_WORDS = 12

# An unbroken run counts as a word every 30 characters, so that unspaced text is bounded too.
WORD = re.compile(r"\S{1,30}")
_EMOJI = "\U0001f300-\U0001faff\u2600-\u27bf"
_BOUNDARY = re.compile(
    r"(?P<stop>[.!?…]+[\"'”’)\]*]*)"
    rf"|(?P<emoji>[{_EMOJI}][{_EMOJI}\ufe0f\u200d]*)"
    r"|[。！？]+|[\n\r\u2028\u2029]"
)
_TRAILING_EMOJI = re.compile(rf" ?[{_EMOJI}]")
_ABBREVIATION = re.compile(r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|approx|e\.g|i\.e)|^\s*\d{1,2})\Z", re.IGNORECASE)
_CONJUNCTIONS = frozenset({"and", "but", "because", "so", "which", "though", "although", "then", "or"})


def split_sentences(text: str) -> list[Range]:
    """Return ordered, trimmed ranges that together hold every character other than white space."""
    ranges: list[Range] = []
    start = 0
    for match in _BOUNDARY.finditer(text):
        if _ends_sentence(text, start, match):
            ranges.extend(_clauses(text, start, match.end()))
            start = match.end()
    ranges.extend(_clauses(text, start, len(text)))
    return ranges


def _ends_sentence(text: str, start: int, match: re.Match[str]) -> bool:
    if match.lastgroup is None:
        return True
    before = text[max(start, match.start() - 20) : match.start()]
    after = text[match.end() : match.end() + 2]
    if _TRAILING_EMOJI.match(after):
        return False
    if match.lastgroup == "emoji":
        return after[:1].isspace() and len(before.split()) >= 2
    if match.group() == "." and _ABBREVIATION.search(before):
        return False
    if after[:1].isspace():
        return True
    # A stop with no space after it: "so tired.Then I", but not "3.5", "example.com" or "U.S.A".
    return bool(re.search(r"[a-z]{2}\Z", before) and re.match(r"[A-Z][a-z]|I[ '’]", after))


def _clauses(text: str, start: int, end: int) -> Iterator[Range]:
    """Trim a sentence, and cut one that runs on at its likeliest clause boundaries."""
    words = list(WORD.finditer(text, start, end))
    first = 0
    while len(words) - first > MAX_WORDS:
        last = min(first + MAX_WORDS, len(words) - MIN_CLAUSE_WORDS)
        middle = first + min(len(words) - first, MAX_WORDS + 10) / 2
        cut = max(
            range(first + MIN_CLAUSE_WORDS, last + 1),
            key=lambda at: (_clause_strength(words[at - 1].group(), words[at].group()), -abs(at - middle)),
        )
        yield words[first].start(), words[cut - 1].end()
        first = cut
    if words:
        yield words[first].start(), words[-1].end()


def _clause_strength(before: str, after: str) -> int:
    if before[-1] in ",;:":
        return 3
    if after.lower() in _CONJUNCTIONS:
        return 2
    return int(after.lower() in ("i", "i'm", "im", "i’m"))


def pack(sizes: Sequence[int], budget: int) -> list[range]:
    """Group neighbouring items into windows of about equal size, none over `budget` unless one item is."""
    windows: list[range] = []
    left, first, used = sum(sizes), 0, 0
    for index, size in enumerate(sizes):
        even = left / max(1, -(-left // budget))
        if index > first and (used + size > budget or used >= even):
            windows.append(range(first, index))
            left, first, used = left - used, index, 0
        used += size
    if sizes:
        windows.append(range(first, len(sizes)))
    return windows


def word_windows(text: str, max_words: int) -> list[Range]:
    """Cover a post with windows of whole sentences."""
    sentences = split_sentences(text)
    sizes = [len(WORD.findall(text, start, end)) for start, end in sentences]
    return [(sentences[window[0]][0], sentences[window[-1]][1]) for window in pack(sizes, max_words)]
