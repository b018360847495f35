"""Train a method from a recipe in its manifest, and write a checkpoint folder."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from pydantic import ValidationError

from explorer.core.errors import InputError
from explorer.core.files import write_text
from explorer.core.settings import cache_folder
from explorer.core.versions import library_versions
from explorer.methods.manifest import (
    CARD,
    MANIFEST,
    Manifest,
    Recipe,
    Trained,
    first_problem,
    read_manifest,
    write_manifest,
)
from explorer.methods.registry import EXPLAINER
from explorer.methods.weights import weight_files, weights_hash
from explorer.training.card import model_card
from explorer.training.inputs import TrainingData

if TYPE_CHECKING:
    from explorer.training.task import Task


def choose_recipe(manifest: Manifest, name: str | None, changes: Mapping[str, object]) -> tuple[str, Recipe]:
    """A named recipe, or the manifest's first, with some fields changed."""
    if not manifest.recipes:
        raise InputError(f"{manifest.key} is prompted, not trained: it has no recipe.")
    name = name or next(iter(manifest.recipes))
    if name not in manifest.recipes:
        raise InputError(f"{manifest.key} has no recipe {name!r}. Choose one of: {', '.join(manifest.recipes)}.")
    if unknown := changes.keys() - Recipe.model_fields.keys():
        raise InputError(f"A recipe has no field {min(unknown)!r}. It has: {', '.join(Recipe.model_fields)}.")
    try:
        recipe = Recipe.model_validate({**manifest.recipes[name].model_dump(), **changes})
    except ValidationError as error:
        raise InputError(f"The recipe is not valid: {first_problem(error)}.") from None
    for field in ("layers", "noise", "weight_step"):
        if manifest.family != "tagger" and getattr(recipe, field):
            raise InputError(f"Only the tagger's recipes use {field}.")
    return name, recipe


def _task(manifest: Manifest, recipe: Recipe) -> "Task":
    from explorer.training import chat_task, tagger_task, window_tasks

    match manifest.family:
        case "tagger":
            return tagger_task.TaggerTask(recipe)
        case "chat":
            return chat_task.ChatTask(recipe, manifest.chat.form if manifest.chat else "template")
        case "one-step":
            return window_tasks.Seq2SeqTask(recipe, "both")
        case "explainer":
            return window_tasks.Seq2SeqTask(recipe, "explanations")
    return window_tasks.Seq2SeqTask(recipe, "label") if recipe.writes_text else window_tasks.ClassifierTask(recipe)


def state_file(manifest: Manifest, recipe: Recipe, data: TrainingData) -> Path:
    """Where a run keeps its progress. The same recipe on the same data finds it again."""
    identity = "".join([manifest.family, recipe.model_dump_json(), *(file.sha256 for file in data.files)])
    return cache_folder() / "training" / f"{manifest.key}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.pt"


def check_output(output: Path) -> None:
    if output.exists() and not (output / MANIFEST).is_file() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} exists and is not a checkpoint folder. Choose an empty or a new one.")


def train(
    manifest: Manifest,
    recipe_name: str,
    recipe: Recipe,
    data: TrainingData,
    output: Path,
    explainer: Path | None = None,
) -> Manifest:
    """Train, resuming if this run was begun before. `output` changes only once the new checkpoint is whole,
    with a copy of `explainer` inside if one is given."""
    from transformers import set_seed

    from explorer.methods.libraries import quiet
    from explorer.training.loop import Loop, make_accelerator

    check_output(output)
    if not any(post.positive and post.spans for post in data.train):
        raise InputError("The training data has no positive post with evidence, so there is nothing to learn.")
    quiet()
    accelerator = make_accelerator(recipe)
    state = state_file(manifest, recipe, data)
    state.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(state.with_suffix(f".{accelerator.process_index}.lock"), timeout=0):
            set_seed(recipe.seed)
            task = _task(manifest, recipe)
            # A positive post with no marked evidence would teach every one of its sentences as negative.
            usable = [post for post in data.train if post.spans or not post.positive]
            epoch, validation = Loop(task, accelerator, state).fit(usable, data.dev)
            if accelerator.is_main_process:
                trained = Trained(
                    recipe_name=recipe_name,
                    recipe=recipe,
                    weights_sha256="",
                    vocabulary_size=len(task.tokenizer),
                    data=data.files,
                    best_epoch=epoch,
                    calibration=validation.calibration,
                    dev=validation.figures,
                    libraries=library_versions(),
                )
                manifest = _publish(task, manifest, trained, data, output, explainer)
                state.unlink()
    except Timeout:
        raise InputError("This training is already running in another process.") from None
    accelerator.wait_for_everyone()
    return manifest


def _publish(
    task: "Task", manifest: Manifest, trained: Trained, data: TrainingData, output: Path, explainer: Path | None
) -> Manifest:
    output = output.resolve()
    draft = output.with_name(f".{output.name}.new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    if explainer:
        shutil.copytree(explainer, draft / EXPLAINER)
    task.model.eval()
    checked = task.export(draft, data.dev)
    trained = trained.model_copy(update={"weights_sha256": weights_hash(draft), "export": checked})
    manifest = manifest.model_copy(update={"trained": trained})
    write_manifest(draft, manifest)
    write_text(draft / CARD, model_card(read_manifest(draft)))
    for weights in weight_files(draft):
        shutil.copymode(draft / CARD, weights)
    # The checkpoint that is replaced is kept in the cache, so that training by mistake loses nothing.
    if output.exists():
        previous = cache_folder() / "previous" / output.name
        shutil.rmtree(previous, ignore_errors=True)
        previous.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(output, previous)
    draft.rename(output)
    return manifest
