"""`symptom-explorer data`."""

from pathlib import Path
from typing import Annotated

import typer

from explorer.cli.options import Seed, say

app = typer.Typer(help="Import, rebuild and split labelled sets.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="BDI-Sen, PsySym, ReDSM5, or a table of post, sentence and label.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON Lines file to write.")],
    posts: Annotated[Path | None, typer.Option(help="The sentences' posts: a table, or eRisk XML files.")] = None,
) -> None:
    """Convert labelled data to our format, and report what could not be placed."""
    from explorer.core.errors import InputError
    from explorer.data.importing import import_labels, read_source_posts
    from explorer.data.labelled import write_labelled
    from explorer.data.source import Source

    if output.resolve() in (file.resolve(), posts and posts.resolve()):
        raise InputError("The output would replace an input. Choose another name.")
    imported = import_labels(Source.of_path(file), read_source_posts(posts) if posts else None)
    write_labelled(output, imported.posts)
    say("\n".join([*imported.report(), f"Wrote {output}."]))


@app.command()
def build(
    sources: Annotated[Path | None, typer.Option(help="The public source files. Missing ones are downloaded.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, in your data folder.")] = None,
) -> None:
    """Rebuild our corpus from its public sources and the stand-off labels."""
    from explorer.core.settings import cache_folder
    from explorer.data.corpus import build_corpus, default_corpus

    output = output or default_corpus()
    sizes = build_corpus(sources or cache_folder() / "sources", output)
    say(f"Wrote {', '.join(f'{count:,} {name}' for name, count in sizes.items())} posts to {output}.")


@app.command()
def split(
    files: Annotated[list[Path], typer.Argument(help="Labelled sets, such as positives and controls.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for train, dev and test.")],
    seed: Seed = 0,
) -> None:
    """Split as the study does: 80/20 by post, with controls at 1:1 and 1:5."""
    from explorer.core.errors import InputError
    from explorer.data import splits
    from explorer.data.labelled import read_labelled, write_labelled

    posts = [post for file in files for post in read_labelled(file)]
    parts = {output / f"{name}.jsonl": part for name, part in splits.split(posts, seed).items()}
    if {file.resolve() for file in files} & {path.resolve() for path in parts}:
        raise InputError("The output would replace an input. Choose another folder.")
    for path, part in parts.items():
        write_labelled(path, part)
        positive = sum(post.positive for post in part)
        say(f"{path}: {positive:,} positive, {len(part) - positive:,} control")
    say(f"Left out as repeats or spare controls: {len(posts) - sum(map(len, parts.values())):,}")
