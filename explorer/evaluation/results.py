"""The results file of an experiment, and its tables. It holds no post text."""

import csv
import io
import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from explorer.core.errors import InputError
from explorer.core.files import write_text
from explorer.core.settings import bundled
from explorer.data.sheets import inert

RESULTS_FORMAT = 1
TABLE_FIGURES = ("micro_f1", "true_positives", "positive_f1", "span_f1", "rouge_l", "bleu", "token_f1")


class Row(BaseModel):
    """One method on one set of posts. `labels` has a letter a post: p, n, or ? for no answer.
    A row with no figures could not be run, and its `note` says what would fill it."""

    method: str
    name: str
    setting: str
    base_model: str
    training: str
    family: str = "baseline"
    size: int | None = None
    seed: int = 0
    model: str = ""
    weights_sha256: str = ""
    recipe: dict[str, Any] = {}
    data_sha256: dict[str, str] = {}
    identity: str = ""
    figures: dict[str, Any] = {}
    labels: str = ""
    note: str = ""


class Results(BaseModel):
    format: int = RESULTS_FORMAT
    kind: str
    hardware: str = ""
    libraries: dict[str, str] = {}
    rows: list[Row] = []

    def scored(self, setting: str | None = None) -> list[Row]:
        return [row for row in self.rows if row.figures and setting in (None, row.setting)]


def read_results(path: Path) -> Results:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != RESULTS_FORMAT:
            raise InputError(f"{path.name} was written by a newer Symptom Explorer. Upgrade to open it.")
        return Results.model_validate(document)
    except (KeyError, TypeError, ValueError, ValidationError):
        raise InputError(f"{path.name} is not an experiment's results file.") from None


def write_results(path: Path, results: Results) -> None:
    """A line a row, so that a changed result is a small diff."""
    head = json.dumps(results.model_dump(exclude={"rows"}))[:-1]
    write_text(path, head + ', "rows": [\n' + ",\n".join(row.model_dump_json() for row in results.rows) + "\n]}\n")


def shipped(kind: str) -> Results:
    path = bundled("assets") / "results" / f"{kind}.json"
    return read_results(path) if path.is_file() else Results(kind=kind)


def published() -> list[dict[str, str]]:
    """The study's own table: setting, method, metric, value."""
    with (bundled("assets") / "results" / "published.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def agreement(rows: Sequence[Row]) -> dict[tuple[str, str], float]:
    """For each pair of methods on the same posts, the share that they label alike."""
    return {
        (one.name, other.name): sum(a == b for a, b in zip(one.labels, other.labels, strict=True)) / len(one.labels)
        for one, other in combinations(rows, 2)
    }


def shown(value: object) -> str:
    return "n/a" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _cells(results: Results) -> list[list[str]]:
    table = [["method", "base model", "trained on", "setting", "size", "seed", *TABLE_FIGURES, "note"]]
    for row in results.rows:
        figures = [shown(row.figures.get(name)) if row.figures else "" for name in TABLE_FIGURES]
        size = str(row.size or "")
        table.append([row.method, row.base_model, row.training, row.setting, size, str(row.seed), *figures, row.note])
    return table


def _latex(cell: str) -> str:
    special = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    return "".join(special.get(c) or (f"\\{c}" if c in "&%$#_{}" else c) for c in cell)


def table(results: Results, suffix: str) -> str:
    """The rows as `.csv`, `.md` or `.tex`."""
    header, *rows = cells = _cells(results)
    if suffix == ".csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([inert(cell) for cell in row] for row in cells)
        return text.getvalue()
    if suffix == ".md":
        lines = (header, ["---"] * len(header), *rows)
        return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in lines)
    if suffix == ".tex":
        first, *rest = (" & ".join(map(_latex, row)) + r" \\" for row in cells)
        return "\n".join([rf"\begin{{tabular}}{{{'l' * len(header)}}}", first, r"\hline", *rest, r"\end{tabular}", ""])
    raise InputError("A table is saved as .csv, .md or .tex.")
