"""An experiment's TOML file, and the trainings and test sets that it asks for."""

import hashlib
import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from explorer.core.errors import InputError
from explorer.core.records import LabelledPost
from explorer.core.settings import bundled
from explorer.data.corpus import corpus_file
from explorer.data.labelled import json_line, read_labelled
from explorer.data.splits import CONTROLS_PER_POSITIVE, Split, at_ratio, split
from explorer.methods.manifest import DataFile, first_problem
from explorer.training.inputs import TrainingData


class LabelledSet(BaseModel):
    """One `file`, split as the study does; or `train`, `dev` and `test` files, of which `sources` may pick a part."""

    model_config = ConfigDict(extra="forbid")

    file: str = ""
    train: list[str] = ["train.jsonl"]
    dev: str = "dev.jsonl"
    test: str = "test.jsonl"
    sources: list[str] = []
    study_ratios: bool = False


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["methods", "settings", "curve"]
    methods: list[str]
    seeds: list[int] = [0]
    recipe: str | None = None
    method_recipes: dict[str, str] = {}
    changes: dict[str, Any] = {}
    sets: dict[str, LabelledSet] = {"corpus": LabelledSet()}
    also: list[str] = []
    sensitivities: list[str] = ["balanced"]
    sizes: list[int | Literal["all"]] = [100, 200, 400, 800, "all"]
    method_sizes: dict[str, list[int | Literal["all"]]] = {}
    added: str = ""
    added_step: int = 200


@dataclass(frozen=True, slots=True)
class Trial:
    """One training set, and by setting the posts that its model is tested on."""

    name: str
    data: TrainingData
    tests: dict[str, list[LabelledPost]]
    size: int | Literal["all"] | None = None


def read_plan(name_or_path: str) -> Plan:
    shipped = bundled("assets") / "experiments"
    path = Path(name_or_path) if Path(name_or_path).is_file() else shipped / f"{name_or_path}.toml"
    if not path.is_file():
        names = ", ".join(sorted(each.stem for each in shipped.glob("*.toml")))
        raise InputError(f"There is no experiment {name_or_path}. Give a TOML file, or one of: {names}.")
    try:
        plan = Plan.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise InputError(f"{path.name} is not valid: {first_problem(error)}.") from None
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    if plan.kind == "settings" and (len(plan.sets) != 2 or "M" in plan.sets):
        raise InputError(f"{path.name} needs exactly two sets, neither of them named M, for the five settings.")
    return plan


def digest(posts: Sequence[LabelledPost]) -> str:
    return hashlib.sha256("".join(json_line(post.to_record()) for post in posts).encode()).hexdigest()


def _load(spec: LabelledSet, folder: Path, seed: int) -> Split:
    def read(*names: str) -> list[LabelledPost]:
        posts = [post for name in names for post in read_labelled(corpus_file(folder, name))]
        return [post for post in posts if not spec.sources or post.extra.get("source") in spec.sources]

    if spec.file:
        return split(read(spec.file), seed)
    parts = {"train": read(*spec.train), "dev": read(spec.dev), "test": read(spec.test)}
    if spec.study_ratios:
        parts = {name: at_ratio(posts, CONTROLS_PER_POSITIVE[name], seed) for name, posts in parts.items()}
    if not all(parts.values()):
        raise InputError("A set of the experiment has no posts left for training, dev or test. Check its sources.")
    return parts


def _data(name: str, train: list[LabelledPost], dev: list[LabelledPost]) -> TrainingData:
    parts = ((name, train), ("dev", dev))
    return TrainingData(train, dev, tuple(DataFile(name=n, posts=len(p), sha256=digest(p)) for n, p in parts))


def trials(plan: Plan, folder: Path, seed: int) -> Iterator[Trial]:
    sets = {name: _load(spec, folder, seed) for name, spec in plan.sets.items()}
    mixed = {part: [post for each in sets.values() for post in each[part]] for part in CONTROLS_PER_POSITIVE}
    whole = " + ".join(sets)
    if plan.kind == "methods":
        also = {Path(name).stem: read_labelled(corpus_file(folder, name)) for name in plan.also}
        yield Trial(whole, _data(whole, mixed["train"], mixed["dev"]), {"test": mixed["test"], **also})
    elif plan.kind == "settings":
        for name, own in sets.items():
            tests = {f"{name}-{other}": sets[other]["test"] for other in sets}
            yield Trial(name, _data(name, own["train"], own["dev"]), tests)
        yield Trial(whole, _data(whole, mixed["train"], mixed["dev"]), {"M-M": mixed["test"]})
    else:
        # Each size holds the smaller ones, so that the curve shows added labels and not another draw.
        pool, tests = random.Random(seed).sample(mixed["train"], len(mixed["train"])), {"test": mixed["test"]}
        for size in dict.fromkeys([*plan.sizes, *(size for sizes in plan.method_sizes.values() for size in sizes)]):
            if size == "all" or size < len(pool):
                yield Trial(whole, _data(whole, pool if size == "all" else pool[:size], mixed["dev"]), tests, size)
        if plan.added:
            added = read_labelled(corpus_file(folder, plan.added))
            random.Random(seed).shuffle(added)
            name = f"{whole} + {plan.added}"
            for count in range(plan.added_step, len(added) + plan.added_step, plan.added_step):
                yield Trial(name, _data(name, pool + added[:count], mixed["dev"]), tests, "all")
