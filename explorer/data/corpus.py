"""Rebuild the project's corpus from its public source files and the stand-off labels in `assets/corpus`."""

import hashlib
import shutil
import tomllib
import urllib.request
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.files import replacing, sha256
from explorer.core.records import LabelledPost, Span
from explorer.core.settings import bundled, data_folder
from explorer.data.labelled import json_lines, write_labelled

SPLITS = ("train", "train_extra", "dev", "test")
SHIPPED = ("train_written.jsonl", "train_written_extra.jsonl", "checks.jsonl")


def default_corpus() -> Path:
    return data_folder() / "corpus"


def corpus_file(corpus: Path, name: str) -> Path:
    """A file of the corpus; the model-written ones are also found among the assets."""
    for folder in (corpus, bundled("assets") / "corpus"):
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"There is no {name} in {corpus}. Run `symptom-explorer data build`, or name another folder.")


def _fetched(source: dict[str, Any], folder: Path) -> Path:
    path = folder / source["file"]
    if not path.is_file():
        url = f"https://raw.githubusercontent.com/{source['repository']}/{source['commit']}/{source['path']}"
        try:
            with urllib.request.urlopen(url, timeout=60) as response, replacing(path) as draft:
                draft.write_bytes(response.read())
        except OSError:
            raise InputError(f"{path.name} could not be downloaded. Save {url} in {folder} and try again.") from None
    if sha256(path) != source["sha256"]:
        raise InputError(f"{path} is not the file that was labelled: its SHA-256 differs. Delete it and try again.")
    return path


def _cells(source: dict[str, Any], path: Path) -> list[str]:
    import pandas

    # The labels count rows as pandas does.
    header = None if source["column"] == 0 else 0
    separator = "\t" if path.suffix == ".tsv" else ","
    frame = pandas.read_csv(path, sep=separator, header=header, encoding=source["encoding"], dtype=str, na_filter=False)
    return [cell.removeprefix(source.get("prefix", "")) for cell in frame[source["column"]]]


def build_corpus(sources: Path, output: Path, assets: Path | None = None) -> dict[str, int]:
    """Write the corpus and return each split's size. Source files that `sources` lacks are downloaded into it."""
    import ftfy

    assets = assets or bundled("assets") / "corpus"
    described = tomllib.loads((assets / "sources.toml").read_text(encoding="utf-8"))
    cells = {source["file"]: _cells(source, _fetched(source, sources)) for source in described.values()}
    parts: dict[str, list[LabelledPost]] = {name: [] for name in SPLITS}
    for _, record in json_lines(assets / "labels.jsonl"):
        identifier, origin = record["id"], record["origin"]
        text = ftfy.fix_text(cells[origin["file"]][origin["row"]]).strip()
        source, _, digest = identifier.partition("-")
        if not hashlib.sha256(text.encode()).hexdigest().startswith(digest):
            raise InputError(f"The text of {identifier} does not match its hash. Install ftfy 6.3 and try again.")
        spans = tuple(Span.from_record(span) for span in record["spans"])
        extra = {"source": source, "near_misses": record["near_misses"], "origin": origin}
        parts[record["split"]].append(LabelledPost(identifier, text, bool(spans), spans, extra))
    for name, posts in parts.items():
        write_labelled(output / f"{name}.jsonl", posts)
    for name in SHIPPED:
        if (assets / name).is_file():
            shutil.copyfile(assets / name, output / name)
    return {name: len(posts) for name, posts in parts.items()}
