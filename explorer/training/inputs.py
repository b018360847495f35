"""The posts that a training reads, and the record of where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from explorer.core.files import sha256
from explorer.core.records import LabelledPost
from explorer.data.corpus import corpus_file, default_corpus
from explorer.data.labelled import read_labelled
from explorer.data.splits import DEV_SHARE, hold_out
from explorer.methods.manifest import DataFile


@dataclass(frozen=True, slots=True)
class TrainingData:
    """`files` describes the training files and, last, the dev file."""

    train: Sequence[LabelledPost]
    dev: Sequence[LabelledPost]
    files: tuple[DataFile, ...]

    @classmethod
    def find(cls, folder: Path | None, train: Sequence[Path], dev: Path | None, seed: int) -> Self:
        """The named files, or else a folder's `train*.jsonl` and `dev.jsonl`. With no dev file, a tenth is held out."""
        if not train:
            folder = folder or default_corpus()
            train = [corpus_file(folder, "train.jsonl"), *sorted(folder.glob("train_*.jsonl"))]
            dev = dev or corpus_file(folder, "dev.jsonl")
        sets = [(path, read_labelled(path)) for path in (*train, *filter(None, [dev]))]
        files = [DataFile(name=path.name, posts=len(posts), sha256=sha256(path)) for path, posts in sets]
        posts = [post for _, each in sets[: len(train)] for post in each]
        if dev:
            return cls(posts, sets[-1][1], tuple(files))
        rest, held = hold_out(posts, DEV_SHARE, seed)
        return cls(rest, held or rest, (*files, DataFile(name="a held-out tenth", posts=len(held), sha256="")))
