"""Pair saved predictions with gold posts. What does not match up is named, never scored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.records import LabelledPost, Prediction
from explorer.data.labelled import json_lines
from explorer.evaluation.metrics import Pair


def read_predictions(path: Path, gold: Sequence[LabelledPost]) -> dict[str, list[Prediction]]:
    """By method. A line may leave out its text, which is then the gold post's."""
    texts = {post.id: post.text for post in gold}
    by_method: dict[str, list[Prediction]] = defaultdict(list)
    for number, record in json_lines(path):
        if "text" not in record and str(record.get("id")) not in texts:
            raise InputError(f"{path.name}, line {number}, has an id that is not in the gold file: {record.get('id')}.")
        try:
            prediction = Prediction.from_record({"text": texts.get(str(record.get("id"))), **record})
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{path.name}, line {number}, needs an id, a label and spans inside its text.") from None
        by_method[prediction.method].append(prediction)
    if not by_method:
        raise InputError(f"{path.name} has no predictions.")
    return dict(by_method)


def _listed(what: str, ids: Iterable[str]) -> str:
    found = list(ids)
    more = f" and {len(found) - 5:,} more" if len(found) > 5 else ""
    return f"{what}: {', '.join(found[:5])}{more}." if found else ""


def _repeated(ids: Iterable[str]) -> list[str]:
    return [identifier for identifier, count in Counter(ids).items() if count > 1]


def match(gold: Sequence[LabelledPost], predictions: Sequence[Prediction]) -> list[Pair]:
    by_id, texts = {each.id: each for each in predictions}, {post.id: post.text for post in gold}
    problems = [
        _listed("Ids repeated in the gold file", _repeated(post.id for post in gold)),
        _listed("Ids repeated in the predictions", _repeated(each.id for each in predictions)),
        _listed("Ids missing from the predictions", (key for key in texts if key not in by_id)),
        _listed("Ids missing from the gold file", (key for key in by_id if key not in texts)),
        _listed("Ids with another text", (key for key in by_id if by_id[key].text != texts.get(key, by_id[key].text))),
    ]
    if any(problems):
        raise InputError(
            f"The predictions of {predictions[0].method} do not match the gold posts. "
            + " ".join(filter(None, problems))
        )
    return [(post, by_id[post.id]) for post in gold]
