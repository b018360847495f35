"""How many explanations the assessors found relevant, and how far they agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from explorer.review.items import Item, Verdict

ALL_METHODS = "All methods"


@dataclass(frozen=True, slots=True)
class Assessor:
    name: str
    judged: int
    share: float
    seconds: float | None


@dataclass(frozen=True, slots=True)
class Agreement:
    """The counts and kappa are over the `common` items, which every assessor judged."""

    assessors: list[Assessor]
    mean: float
    common: int
    majority: int
    all_relevant: int
    none_relevant: int
    pairwise: dict[tuple[str, str], float]
    kappa: float | None


def fleiss_kappa(votes: Sequence[int], raters: int) -> float | None:
    """`votes` holds, for each item, how many of the raters said yes. None where kappa is undefined."""
    if raters < 2 or not votes:
        return None
    observed = fmean((yes * (yes - 1) + (raters - yes) * (raters - yes - 1)) / (raters * (raters - 1)) for yes in votes)
    share = fmean(votes) / raters
    chance = share**2 + (1 - share) ** 2
    return (observed - chance) / (1 - chance) if chance < 1 else None


def agreement(verdicts: Sequence[Verdict]) -> Agreement:
    given: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        given[verdict.assessor][verdict.item] = verdict
    assessors = [
        Assessor(
            name, len(own), fmean(v.relevant for v in own.values()), sum(v.seconds or 0 for v in own.values()) or None
        )
        for name, own in given.items()
    ]
    common = set.intersection(*(set(own) for own in given.values()))
    votes = [sum(own[item].relevant for own in given.values()) for item in common]
    pairwise = {
        (one, other): fmean(given[one][item].relevant == given[other][item].relevant for item in shared)
        for one, other in combinations(given, 2)
        if (shared := given[one].keys() & given[other].keys())
    }
    return Agreement(
        assessors=assessors,
        mean=fmean(assessor.share for assessor in assessors),
        common=len(common),
        majority=sum(2 * yes > len(given) for yes in votes),
        all_relevant=votes.count(len(given)),
        none_relevant=votes.count(0),
        pairwise=pairwise,
        kappa=fleiss_kappa(votes, len(given)),
    )


def by_method(items: Mapping[str, Item], verdicts: Sequence[Verdict]) -> dict[str, Agreement]:
    groups: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        for method in (ALL_METHODS, *items[verdict.item].methods):
            groups[method].append(verdict)
    return {method: agreement(group) for method, group in groups.items()}
