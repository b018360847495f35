"""The study's split: positives 80/20, filled with controls at 1:1 for training and 1:5 for testing."""

import random
from collections.abc import Iterable, Sequence

from explorer.core.errors import InputError
from explorer.core.normalise import canonical
from explorer.core.records import LabelledPost

TEST_SHARE = 0.2
DEV_SHARE = 0.1
CONTROLS_PER_POSITIVE = {"train": 1, "dev": 1, "test": 5}
_SPELLINGS = {"val": "dev", "valid": "dev", "validation": "dev", "training": "train", "testing": "test"}

Split = dict[str, list[LabelledPost]]


def fingerprint(text: str) -> str:
    """The same for two texts that differ only in case, spacing or punctuation."""
    return "".join(filter(str.isalnum, canonical(text))) or text


def overlap(one: Iterable[LabelledPost], other: Iterable[LabelledPost]) -> int:
    """How many of the second posts have their text among the first."""
    seen = {fingerprint(post.text) for post in one}
    return sum(fingerprint(post.text) in seen for post in other)


def at_ratio(posts: Sequence[LabelledPost], controls_per_positive: int, seed: int) -> list[LabelledPost]:
    """The largest seeded sample with this many controls a positive."""
    shuffled = random.Random(seed).sample(posts, len(posts))
    positives, controls = [p for p in shuffled if p.positive], [p for p in shuffled if not p.positive]
    count = min(len(positives), len(controls) // controls_per_positive)
    kept = {id(post) for post in positives[:count] + controls[: count * controls_per_positive]}
    return [post for post in shuffled if id(post) in kept]


def hold_out(posts: Sequence[LabelledPost], share: float, seed: int) -> tuple[list[LabelledPost], list[LabelledPost]]:
    """The rest, and a seeded share of each class."""
    shuffled = random.Random(seed).sample(posts, len(posts))
    held: list[LabelledPost] = []
    for label in (True, False):
        members = [post for post in shuffled if post.positive == label]
        held += members[: max(1, round(len(members) * share)) if len(members) > 1 else 0]
    taken = set(map(id, held))
    return [post for post in shuffled if id(post) not in taken], held


def split(posts: Sequence[LabelledPost], seed: int = 0) -> Split:
    """Split by post, with no text on two sides. A set's own split is kept. Dev is taken from the training part."""
    own = [_SPELLINGS.get(name := str(post.extra.get("split", "")), name) for post in posts]
    if any(own):
        if unknown := set(own) - CONTROLS_PER_POSITIVE.keys():
            raise InputError(
                f"The set has its own split, but some posts are in {min(unknown)!r}, not train, dev or test."
            )
        # A repeated text stays where it does least harm: in test before dev before train.
        ranked = sorted(zip(own, posts, strict=True), key=lambda pair: list(CONTROLS_PER_POSITIVE).index(pair[0]))
        unique = {fingerprint(post.text): (name, post) for name, post in ranked}.values()
        parts = {part: [post for name, post in unique if name == part] for part in CONTROLS_PER_POSITIVE}
    else:
        parts = _by_protocol(list({fingerprint(post.text): post for post in posts}.values()), seed)
    if not parts["dev"]:
        parts["train"], parts["dev"] = hold_out(parts["train"], DEV_SHARE, seed)
    return parts


def _by_protocol(posts: list[LabelledPost], seed: int) -> Split:
    random.Random(seed).shuffle(posts)
    positives, controls = [p for p in posts if p.positive], [p for p in posts if not p.positive]
    if len(positives) < 5 or len(controls) < 5:
        raise InputError(
            f"A split needs five positive and five control posts; there are {len(positives)} and {len(controls)}."
        )
    test = round(len(positives) * TEST_SHARE)
    wanted_test, wanted_train = test * CONTROLS_PER_POSITIVE["test"], len(positives) - test
    # With too few controls, both sides fall short by the same share.
    share = min(1, len(controls) / (wanted_test + wanted_train))
    cut = int(wanted_test * share)
    return {
        "train": positives[test:] + controls[cut : cut + wanted_train],
        "dev": [],
        "test": positives[:test] + controls[:cut],
    }
