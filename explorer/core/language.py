"""Tell text that is plainly not English, on which the models' silence would mean nothing."""

import re
from functools import cache
from typing import Any

from explorer.core.normalise import canonical

NOT_ENGLISH = "This text does not look like English, and the model reads English only. Translate it and try again."
MIN_WORDS = 2
# How many times likelier another language must be. No English training post comes above 70.
MIN_ODDS = 150

# Language identifiers misjudge short slang, so text with enough everyday English words is never put to one.
_EVERYDAY = frozenset(
    re.findall(
        r"\S+",
        "i i'm i've the and to of my it its that this you is are for with but not have be just what don't can't like "
        "they she we at your feel all about when how from there been would think know get one if out up very too why "
        "lol thanks thank good love really more some now never always cannot myself",
    )
)


def is_plainly_not_english(text: str) -> bool:
    sample = canonical(text[:5000])
    letters = [character for character in sample if character.isalpha()]
    if sum(letter > "\u036f" for letter in letters) > max(1, len(letters) / 2):
        return True
    words = re.findall(r"[^\W\d_]+(?:'[a-z]+)?", sample)
    if len(words) < MIN_WORDS or sum(word in _EVERYDAY for word in words) > len(words) / 6:
        return False
    chances = dict(_identifier().rank(sample))
    return bool(max(chances.values()) >= MIN_ODDS * chances["en"])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
