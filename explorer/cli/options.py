"""Options and output that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Methods = Annotated[
    list[str] | None, typer.Option("--method", "-m", help="A method's key or checkpoint folder. Repeat for several.")
]
Sensitivity = Annotated[
    Literal["balanced", "miss-less"], typer.Option(help="miss-less finds more, at the cost of more false marks.")
]
Examples = Annotated[Path | None, typer.Option(help="A labelled set from which chat methods draw their examples.")]
Seed = Annotated[int, typer.Option(help="The seed of every random choice.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Corpus = Annotated[Path | None, typer.Option(help="The folder of labelled sets. By default, that of `data build`.")]


def say(message: str) -> None:
    """Messages go to stderr, so that stdout holds only the result."""
    typer.echo(message, err=True)
