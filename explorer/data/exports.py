"""Results as a file. A spreadsheet has a row a post: the user's own columns, then each method's answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

from explorer.core.records import Prediction
from explorer.core.symptoms import SYMPTOMS
from explorer.data.results import Result
from explorer.data.sheets import WRITERS, Cell
from explorer.data.source import column_names

_ANSWER_COLUMNS = ("label", "score", "symptoms", "evidence", "quoted evidence", "unmatched", "reason", "model")


def _answer_cells(prediction: Prediction | None) -> Sequence[Cell]:
    if not prediction:
        return [""] * len(_ANSWER_COLUMNS)
    quotes = list(zip(prediction.spans, prediction.quotes, strict=True))
    return [
        prediction.label,
        prediction.score,
        "; ".join(SYMPTOMS[key].name for key in prediction.symptoms),
        "\n".join(quote for span, quote in quotes if not span.quoted),
        "\n".join(quote for span, quote in quotes if span.quoted),
        "\n".join(prediction.unmatched),
        prediction.reason,
        prediction.model,
    ]


def _sheet_rows(results: Callable[[], Iterable[Result]]) -> Iterator[Sequence[Cell]]:
    own: dict[str, None] = {}
    methods: dict[str, None] = {}
    # The id and the text that was read get columns too, unless the user's own already show them.
    added: set[str] = set()
    for result in results():
        post = result.post
        own |= dict.fromkeys(post.columns)
        methods |= dict.fromkeys(prediction.method for prediction in result.predictions)
        cells = {cell.strip() for cell in post.columns.values()}
        added |= {name for name in ("id", "text") if getattr(post, name).strip() not in cells and post.text}
    extra = sorted(added)
    yield column_names([*own, *extra, *(f"{method} {name}" for method in methods for name in _ANSWER_COLUMNS)])
    for result in results():
        post, answers = result.post, {prediction.method: prediction for prediction in result.predictions}
        yield [
            *(post.columns.get(name, "") for name in own),
            *(getattr(post, name) for name in extra),
            *(cell for method in methods for cell in _answer_cells(answers.get(method))),
        ]


def write_results(file: BinaryIO, suffix: str, results: Callable[[], Iterable[Result]]) -> None:
    """`results` may be called twice, so that no more than one of them need be in memory."""
    if suffix == ".jsonl":
        file.writelines(result.lines().encode() for result in results())
    else:
        WRITERS[suffix](file, _sheet_rows(results))
