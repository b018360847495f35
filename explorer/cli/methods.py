"""`symptom-explorer methods`."""

import json
from typing import Annotated

import typer

from explorer.cli.options import AsJson, say

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """List the methods and whether each is ready, or add your own."""
    if context.invoked_subcommand:
        return
    from explorer.methods.base import Run
    from explorer.methods.registry import survey
    from explorer.workflows.catalogue import listing

    methods, problems = survey()
    rows = [listing(method, Run()) for method in methods]
    for problem in problems:
        say(problem)
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
        return
    for row in rows:
        ready = f"Ready. Sends posts to {row['destination']}." if row["destination"] else "Ready."
        typer.echo(f"{row['key']:<14} {row['base_model']}\n{'':<14} {row['reason'] or ready}")


@app.command()
def add(
    source: Annotated[str, typer.Argument(metavar="PATH_OR_HUB_ID")],
    key: Annotated[str | None, typer.Option(help="By default, the checkpoint's name.")] = None,
    base: Annotated[str | None, typer.Option(help="The model that an adapter is for.")] = None,
    tokenizer: Annotated[str | None, typer.Option(help="Where the tokenizer is, if not with the weights.")] = None,
    prompt: Annotated[str | None, typer.Option(help="What stands before the post in a text-to-text input.")] = None,
    positive_label: Annotated[str | None, typer.Option(help="The word or class that means a symptom.")] = None,
) -> None:
    """Make a transformers checkpoint or a PEFT adapter a method, and show one raw reply."""
    from explorer.methods.base import Run
    from explorer.workflows.adding import SAMPLE_POST, Overrides, add_method

    method, reply = add_method(source, Overrides(key, base, tokenizer, prompt, positive_label))
    typer.echo(
        f"Added {method.key} ({method.manifest.family}) in {method.folder}.\nPost:  {SAMPLE_POST}\nReply: {reply}"
    )
    if problem := method.needs(Run()):
        say(problem)
