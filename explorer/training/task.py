"""What a family gives the training loop."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from explorer.core.records import LabelledPost, Range
from explorer.methods.manifest import Calibration, Recipe

IGNORED = -100
EVALUATION_BATCH = 16


@dataclass(frozen=True, slots=True)
class Example:
    """One window. A `plain` one has neither evidence nor a near miss, so an epoch may leave it out."""

    ids: list[int]
    target: Any
    plain: bool = False


@dataclass(frozen=True, slots=True)
class Validation:
    """An epoch on dev. The highest `merit` is kept."""

    merit: float
    figures: dict[str, float]
    calibration: Calibration = field(default_factory=Calibration)


class Task(ABC):
    model: Any
    tokenizer: Any

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @abstractmethod
    def examples(self, post: LabelledPost) -> list[Example]: ...

    @abstractmethod
    def loss(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        """`model` is `self.model` as the accelerator wraps it; call it exactly once."""

    def validate(self, posts: Sequence[LabelledPost]) -> Validation:
        """By default an epoch is as good as its loss on dev is low."""
        examples = [example for post in posts for example in self.examples(post)]
        batches = [[examples[at] for at in batch] for batch in by_length(examples, self.recipe.batch_size)]
        loss = sum(float(self.loss(self.model, batch)) * len(batch) for batch in batches) / max(len(examples), 1)
        return Validation(-loss, {"loss": loss})

    def export(self, folder: Path, dev: Sequence[LabelledPost]) -> dict[str, float]:
        """Write the weights and the tokenizer, and return what was checked about them."""
        if self.recipe.lora_rank:
            for parameter in self.model.parameters():
                if parameter.requires_grad:
                    parameter.data = parameter.data.half()
        self.model.save_pretrained(folder, **({"save_embedding_layers": False} if self.recipe.lora_rank else {}))
        self.tokenizer.save_pretrained(folder)
        return {}

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": [parameter for parameter in self.model.parameters() if parameter.requires_grad]}]

    def adapt(self, model: Any, task_type: str) -> Any:
        """Apply the recipe's LoRA and frozen layers."""
        if self.recipe.lora_rank:
            from peft import LoraConfig, get_peft_model

            names = [
                name
                for name, module in model.named_modules()
                if isinstance(module, torch.nn.Linear) and re.search(r"\.\d+\.", name) and not self.is_frozen(name)
            ]
            rank = self.recipe.lora_rank
            # The adapter records this, and the folder that the base was read from means nothing on another machine.
            model.name_or_path = self.recipe.base_model
            config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names, task_type=task_type)
            return get_peft_model(model, config)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(not self.is_frozen(name))
        return model

    def is_frozen(self, name: str) -> bool:
        """Whether a module belongs to the embeddings or the lowest encoder layers that the recipe freezes."""
        if layer := re.search(r"(?:encoder|transformer)\.(?:layers?|block)\.(\d+)\.", name):
            return int(layer.group(1)) < self.recipe.frozen_layers
        return self.recipe.frozen_layers > 0 and "embed" in name

    def pad(self, rows: Sequence[Sequence[int]], value: int | None = None) -> torch.Tensor:
        filler = self.tokenizer.pad_token_id if value is None else value
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler)
        return padded.to(next(self.model.parameters()).device)

    def inputs(self, batch: Sequence[Example]) -> dict[str, torch.Tensor]:
        return {
            "input_ids": self.pad([example.ids for example in batch]),
            "attention_mask": self.pad([[1] * len(example.ids) for example in batch], 0),
        }


def by_length(examples: Sequence[Example], size: int = EVALUATION_BATCH) -> Iterator[list[int]]:
    """Positions in batches of similar length, which wastes the least on padding."""
    order = sorted(range(len(examples)), key=lambda at: len(examples[at].ids))
    for start in range(0, len(order), size):
        yield order[start : start + size]


def evidence_in(post: LabelledPost, window: Range) -> list[str]:
    """The parts of the gold spans that lie in a window."""
    start, end = window
    spans = sorted((span for span in post.spans if span.overlaps(start, end)), key=lambda span: span.start)
    return [post.text[max(start, span.start) : min(end, span.end)] for span in spans]


def has_near_miss(post: LabelledPost, window: Range) -> bool:
    return any(miss["start"] < window[1] and window[0] < miss["end"] for miss in post.extra.get("near_misses", ()))
