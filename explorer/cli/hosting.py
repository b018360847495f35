"""`symptom-explorer download` and `space`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from explorer.cli.options import say


def download(
    keys: Annotated[list[str] | None, typer.Argument(help="By default, every trained method.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree to the size of a chat model.")] = False,
) -> None:
    """Fetch base models now, so that every local method works with no network."""
    from explorer.methods.registry import all_methods, get_method
    from explorer.workflows import catalogue

    methods = [get_method(key) for key in keys] if keys else all_methods()
    methods = [method for method in methods if not (method.manifest.chat and method.manifest.chat.url)]
    for method in methods if keys and not yes else ():
        if (chat := method.manifest.chat) and chat.download_gb:
            typer.confirm(
                f"{method.key} is a {chat.download_gb:g} GB download and needs {chat.memory_gb:g} GB of memory. Go on?",
                abort=True,
            )
    for name in catalogue.download(methods, with_chat=bool(keys)):
        say(f"{name} is on this machine.")
    say("Nothing more to download.")


def space(
    out_dir: Path,
    hardware: Annotated[Literal["cpu", "zerogpu"], typer.Option(help="A free account can only use zerogpu.")] = "cpu",
    push: Annotated[str | None, typer.Option(metavar="USER/NAME", help="Also upload it.")] = None,
    public: Annotated[bool, typer.Option("--public", help="A new Space is private unless you say so.")] = False,
) -> None:
    """Write a folder that is a complete Hugging Face Space."""
    from explorer.workflows.space import push_space, write_space

    write_space(out_dir, hardware)
    say(f"Wrote {out_dir}.")
    if push:
        say(f"Uploaded to {push_space(out_dir, push, hardware, private=not public)}")
