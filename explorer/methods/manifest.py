"""A method's folder is described by `manifest.toml`: what it is, its recipes and what was trained."""

import tomllib
from pathlib import Path
from typing import Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from explorer.core.errors import InputError
from explorer.core.files import write_text

MANIFEST_FORMAT = 1
MANIFEST = "manifest.toml"
CARD = "README.md"
KEY_PATTERN = r"^[a-z0-9][a-z0-9._-]*$"

Family = Literal["tagger", "one-step", "two-step", "explainer", "chat"]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, protected_namespaces=())


class Recipe(_Table):
    """How to train. A `lora_rank` of 0 is full fine-tuning. The fields are listed in docs/methods.md."""

    base_model: str
    writes_text: bool = True
    epochs: int = Field(default=1, gt=0)
    min_steps: int = 0
    max_steps: int = Field(default=0, ge=0)
    batch_size: int = Field(default=16, gt=0)
    accumulate: int = Field(default=1, gt=0)
    learning_rate: float = Field(default=5e-5, gt=0)
    optimizer: Literal["adamw", "adafactor"] = "adamw"
    schedule: Literal["linear", "constant"] = "linear"
    lora_rank: int = 0
    frozen_layers: int = 0
    layers: int = Field(default=0, ge=0)
    dropout: bool = True
    noise: float = Field(default=0, ge=0, le=1)
    weight_step: float = Field(default=0, ge=0, le=1)
    negative_share: float = Field(default=1.0, gt=0, le=1)
    label_weight: float = 1.0
    sampled_vocabulary: bool = False
    window: int = Field(default=64, gt=0)
    max_input_tokens: int = 512
    max_output_tokens: int = 256
    calibrate: bool = True
    seed: int = 0


class Calibration(_Table):
    """Chosen on dev. A post's score is `sigmoid(slope * x + intercept)`, where x is the log of the mean odds of its
    `pooled` strongest parts."""

    pooled: int = Field(default=1, ge=1)
    slope: float = 1.0
    intercept: float = 0.0
    evidence: float = 0.5
    symptom: float = 0.5
    risk: float = 0.5
    names_symptoms: bool = True


class DataFile(_Table):
    name: str
    posts: int
    sha256: str


class Trained(_Table):
    """The record that `train` or `methods add` leaves."""

    recipe_name: str
    recipe: Recipe
    weights_sha256: str
    vocabulary_size: int = 0
    data: tuple[DataFile, ...] = ()
    best_epoch: int = 0
    calibration: Calibration = Calibration()
    dev: dict[str, float] = {}
    export: dict[str, float] = {}
    libraries: dict[str, str] = {}


class Prompting(_Table):
    """For a checkpoint made elsewhere: where it is, and how it is spoken to."""

    source: str = ""
    tokenizer: str = ""
    prefix: str = "explain symptom post: "
    positive: str = "positive"
    negative: str = "negative"


class Chat(_Table):
    """A few-shot method. `url` is its default server; with none it runs locally."""

    model: str
    url: str = ""
    form: Literal["template", "vicuna", "raw"] = "template"
    context_tokens: int = 4096
    download_gb: float = 0
    memory_gb: float = 0


class Manifest(_Table):
    format: int = MANIFEST_FORMAT
    key: str = Field(pattern=KEY_PATTERN)
    name: str
    family: Family
    summary: str = ""
    order: int = 100
    recipes: dict[str, Recipe] = {}
    prompting: Prompting = Prompting()
    chat: Chat | None = None
    trained: Trained | None = None

    @property
    def base_model(self) -> str:
        if self.trained:
            return self.trained.recipe.base_model
        return self.chat.model if self.chat else next((r.base_model for r in self.recipes.values()), "")


def read_manifest(folder: Path) -> Manifest:
    try:
        table = tomllib.loads((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        if table.get("format", MANIFEST_FORMAT) != MANIFEST_FORMAT:
            raise InputError(f"The method in {folder.name} was made by a newer Symptom Explorer. Upgrade to use it.")
        return Manifest.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{folder.name}/{MANIFEST} is not valid: {first_problem(error)}.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{folder.name}/{MANIFEST} cannot be read: {error}.") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    table = {"format": manifest.format, **manifest.model_dump(mode="json", exclude_defaults=True)}
    if manifest.trained:
        # Spelled out in full, so that a later change of defaults cannot alter a stored checkpoint.
        table["trained"] = manifest.trained.model_dump(mode="json")
    write_text(folder / MANIFEST, tomli_w.dumps(table))


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}"
