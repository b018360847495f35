"""The `symptom-explorer` command. Each command imports what it needs when it runs, so that all start quickly."""

import io
import sys
from typing import Annotated

import typer

from explorer.cli import data, hosting, methods, predict, research
from explorer.core.errors import ExplorerError, describe
from explorer.core.versions import VERSION

# Typer's own tracebacks print local variables, which here are posts.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (predict.predict, research.train, research.evaluate, research.experiment, research.bench):
    app.command()(command)
app.command()(hosting.download)
app.command()(hosting.space)
app.add_typer(methods.app, name="methods")
app.add_typer(data.app, name="data")


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="Any address but loopback turns on hosted mode.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 7860, or the next free one.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Mark depressive symptoms in posts, for research. With no command, start the app."""
    if version:
        typer.echo(VERSION)
        raise typer.Exit
    if context.invoked_subcommand is None:
        from explorer.ui.app import launch

        launch(host, port)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except (ExplorerError, OSError, MemoryError) as error:
        typer.echo(f"Error: {describe(error)}", err=True)
        sys.exit(2)
