"""`symptom-explorer predict`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import typer

from explorer.cli.options import Examples, Methods, Seed, Sensitivity, say
from explorer.core.errors import InputError

if TYPE_CHECKING:
    from explorer.data.results import Result
    from explorer.workflows.stream import Writer

Column = Annotated[str | None, typer.Option(help="Guessed if not given; '' for none.")]


def _converter(output: Path) -> "Writer | None":
    suffix = output.suffix.lower()
    if suffix not in (".jsonl", ".csv", ".xlsx", ".html") or output.is_dir():
        raise InputError("The output must be a file that ends in .jsonl, .csv, .xlsx or .html.")

    def convert(file: BinaryIO, results: "Callable[[], Iterable[Result]]") -> None:
        if suffix == ".html":
            from explorer.ui.reports import file_report

            file.write(file_report(list(results())).encode())
        else:
            from explorer.data.exports import write_results

            write_results(file, suffix, results)

    return None if suffix == ".jsonl" else convert


def predict(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, XLSX, JSON, JSON Lines, text, or a Reddit or X archive.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Ends in .jsonl, .csv, .xlsx or .html.")],
    method: Methods = None,
    sensitivity: Sensitivity = "balanced",
    text_column: Column = None,
    title_column: Column = None,
    id_column: Column = None,
    author_column: Column = None,
    date_column: Column = None,
    date_order: Annotated[Literal["day-first", "month-first"] | None, typer.Option(help="For 03/04/2026.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Detected if not given.")] = None,
    examples: Examples = None,
    seed: Seed = 0,
) -> None:
    """Mark symptoms in every post of a file. Run the same command again to resume."""
    from tqdm import tqdm

    from explorer.data.posts import Columns, PostFile
    from explorer.data.source import Source
    from explorer.methods.base import Run
    from explorer.methods.registry import DEFAULT, method_at
    from explorer.workflows.stream import job_identity, predict_to_file

    convert = _converter(output)
    methods = [method_at(key) for key in dict.fromkeys(method or [DEFAULT])]
    columns = Columns(text_column, title_column, id_column, author_column, date_column)
    posts = PostFile.open(Source.of_path(file, encoding), columns, date_order)
    if output.exists() and output.samefile(file):
        raise InputError("The output would replace the input. Choose another name.")
    run = Run(sensitivity=sensitivity, examples=examples, seed=seed)
    for each in methods:
        if not each.needs(run) and (host := each.destination(run)):
            say(f"{each.key} sends the posts to {host}.")
    with tqdm(unit=" posts", disable=None, leave=False) as bar:
        identity = job_identity(file, posts, methods, run) + (encoding or "")
        outcome = predict_to_file(
            posts, methods, run, output, identity, convert, lambda number: bar.update(number - bar.n)
        )
    for line in posts.notes():
        say(line)
    if posts.doubtful_date:
        say("The dates were left out. Give --date-order day-first or --date-order month-first.")
    for reason in outcome.reasons:
        say(f"No answer from {reason}")
    resumed = f", {outcome.resumed:,} of them from an earlier run" if outcome.resumed else ""
    tokens = f" Tokens used: {outcome.tokens:,}." if outcome.tokens else ""
    say(
        f"Wrote {output}. Posts: {outcome.resumed + outcome.posts:,}{resumed}, "
        f"from the column {posts.columns.text!r}.{tokens}"
    )
    if outcome.failed:
        raise typer.Exit(1)
