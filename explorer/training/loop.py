"""The one training loop: seeded, resumable at any step, and keeping the epoch that does best on dev."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from tqdm.auto import tqdm
from transformers.optimization import Adafactor

from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.records import LabelledPost
from explorer.methods.manifest import Calibration, Recipe
from explorer.training.task import Example, Task, Validation

SAVE_EVERY_SECONDS = 90
SORTING_POOL_BATCHES = 24
WARM_UP_SHARE = 0.06


@dataclass
class _State:
    epoch: int = 0
    batch: int = 0
    best: dict[str, Any] = field(default_factory=dict)


def make_accelerator(recipe: Recipe) -> Accelerator:
    """Use a GPU if there is one, and bf16 only on hardware that has it."""
    if torch.cuda.is_available():
        bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        bf16 = torch.cpu._is_avx512_bf16_supported()
    from accelerate.utils import DistributedDataParallelKwargs

    return Accelerator(
        mixed_precision="bf16" if bf16 else "no",
        gradient_accumulation_steps=recipe.accumulate,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def epoch_batches(examples: Sequence[Example], recipe: Recipe, epoch: int) -> list[list[Example]]:
    """An epoch's batches, which depend on the seed and the epoch alone. Plain windows take turns to be left out."""
    plain = [example for example in examples if example.plain]
    random.Random(recipe.seed).shuffle(plain)
    count = math.ceil(len(plain) * recipe.negative_share)
    chosen = [example for example in examples if not example.plain]
    chosen += [plain[(epoch * count + at) % len(plain)] for at in range(count)]
    shuffler = random.Random(f"{recipe.seed}-{epoch}")
    shuffler.shuffle(chosen)
    size, batches = recipe.batch_size, []
    for start in range(0, len(chosen), size * SORTING_POOL_BATCHES):
        pool = sorted(chosen[start : start + size * SORTING_POOL_BATCHES], key=lambda example: len(example.ids))
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    shuffler.shuffle(batches)
    return batches[: math.ceil(recipe.max_steps / recipe.epochs) or None]


class Loop:
    def __init__(self, task: Task, accelerator: Accelerator, state_file: Path) -> None:
        self.task, self.accelerator, self.state_file = task, accelerator, state_file
        self.recipe = recipe = task.recipe
        groups = task.parameter_groups()
        optimizer: torch.optim.Optimizer
        if recipe.optimizer == "adafactor":
            optimizer = Adafactor(groups, lr=recipe.learning_rate, relative_step=False, scale_parameter=False)
        else:
            optimizer = torch.optim.AdamW(groups, lr=recipe.learning_rate, fused=True)
        self.rates = [group["lr"] for group in optimizer.param_groups]
        self.model, self.optimizer = accelerator.prepare(task.model, optimizer)
        self.state = _State()

    def fit(self, train: Sequence[LabelledPost], dev: Sequence[LabelledPost]) -> tuple[int, Validation]:
        """Train, leave the best epoch's weights in the model, and return that epoch with its validation."""
        examples = [example for post in train for example in self.task.examples(post)]
        if not examples:
            raise InputError("The training data has nothing for this method to learn from: it needs positive posts.")
        steps = len(self._batches(examples, 0))
        # A small set gets more epochs, so that it converges; it is still validated only `epochs` times.
        repeats = max(1, math.ceil(self.recipe.min_steps / (steps * self.recipe.epochs)))
        self._resume()
        while self.state.epoch < self.recipe.epochs:
            first = self.state.epoch * repeats
            self._run_epoch([batch for at in range(repeats) for batch in self._batches(examples, first + at)])
            self._validate(dev)
            self._save()
        best = self.state.best
        self.task.model.load_state_dict(best["weights"], strict=False)
        return best["epoch"], Validation(best["merit"], best["figures"], Calibration(**best["calibration"]))

    def _batches(self, examples: Sequence[Example], epoch: int) -> list[list[Example]]:
        """This process's share; every process gets as many."""
        batches, processes = epoch_batches(examples, self.recipe, epoch), self.accelerator.num_processes
        batches += [batches[0]] * (-len(batches) % processes)
        return batches[self.accelerator.process_index :: processes]

    def _run_epoch(self, batches: list[list[Example]]) -> None:
        state, saved, average = self.state, time.monotonic(), None
        self.model.train(self.recipe.dropout)
        bar = tqdm(
            batches[state.batch :],
            desc=f"Epoch {state.epoch + 1}/{self.recipe.epochs}",
            initial=state.batch,
            total=len(batches),
            mininterval=1,
            disable=not self.accelerator.is_main_process,
        )
        for batch in bar:
            self._set_rate((state.epoch + (state.batch + 0.5) / len(batches)) / self.recipe.epochs)
            loss = self._step(batch)
            average = loss if average is None else 0.97 * average + 0.03 * loss
            bar.set_postfix(loss=f"{average:.3f}", refresh=False)
            state.batch += 1
            if self.accelerator.sync_gradients and time.monotonic() - saved > SAVE_EVERY_SECONDS:
                self._save()
                saved = time.monotonic()

    def _step(self, batch: list[Example]) -> float:
        with self.accelerator.accumulate(self.model):
            loss = self.task.loss(self.model, batch)
            self.accelerator.backward(loss)
            if self.accelerator.sync_gradients:
                self.accelerator.clip_grad_norm_(self.model.parameters(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
        return float(loss.detach())

    def _set_rate(self, done: float) -> None:
        linear = min(done / WARM_UP_SHARE, (1 - done) / (1 - WARM_UP_SHARE))
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * (linear if self.recipe.schedule == "linear" else 1)

    def _validate(self, dev: Sequence[LabelledPost]) -> None:
        self.model.eval()
        with torch.no_grad():
            result = self.task.validate(dev)
        state = self.state
        state.epoch, state.batch = state.epoch + 1, 0
        figures = {name: round(value, 3) for name, value in result.figures.items()}
        self.accelerator.print(f"Epoch {state.epoch} on dev:", ", ".join(f"{k} {v}" for k, v in figures.items()))
        if not state.best or result.merit > state.best["merit"]:
            state.best = {
                "epoch": state.epoch,
                "merit": result.merit,
                "figures": figures,
                "calibration": result.calibration.model_dump(),
                "weights": self._weights(),
            }

    def _weights(self) -> dict[str, torch.Tensor]:
        named = self.task.model.named_parameters()
        return {name: parameter.detach().cpu().clone() for name, parameter in named if parameter.requires_grad}

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            saved = {"weights": self._weights(), "optimizer": self.optimizer.state_dict(), "rng": torch.get_rng_state()}
            with replacing(self.state_file) as draft:
                torch.save({**saved, "state": vars(self.state)}, draft)

    def _resume(self) -> None:
        if self.state_file.is_file():
            saved = torch.load(self.state_file, map_location="cpu", weights_only=True)
            self.task.model.load_state_dict(saved["weights"], strict=False)
            self.optimizer.load_state_dict(saved["optimizer"])
            torch.set_rng_state(saved["rng"])
            self.state = _State(**saved["state"])
            self.accelerator.print(f"Resuming: {self.state.epoch} epochs and {self.state.batch} steps are done.")
