"""Results as a file. A spreadsheet has a row a post: the user's own columns, the text, then each method's answer."""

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
    for result in results():
        own |= dict.fromkeys(result.post.columns)
        methods |= dict.fromkeys(prediction.method for prediction in result.predictions)
    # The first column says which post a row is, unless the user's own already does.
    lead = [] if any(name.lower() == "id" for name in own) else ["id"]
    yield column_names([*lead, *own, "text", *(f"{method} {name}" for method in methods for name in _ANSWER_COLUMNS)])
    for result in results():
        post, answers = result.post, {prediction.method: prediction for prediction in result.predictions}
        cells = (cell for method in methods for cell in _answer_cells(answers.get(method)))
        yield [*(post.id for _ in lead), *(post.columns.get(name, "") for name in own), post.text, *cells]


def write_results(file: BinaryIO, suffix: str, results: Callable[[], Iterable[Result]]) -> None:
    """`results` may be called twice, so that no more than one of them need be in memory."""
    if suffix == ".jsonl":
        file.writelines(result.lines().encode() for result in results())
    else:
        WRITERS[suffix](file, _sheet_rows(results))
