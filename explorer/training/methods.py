"""Train a whole method: for a two-step one that is the classifier, then an explainer of its own."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.settings import cache_folder
from explorer.methods.hub import on_disk
from explorer.methods.manifest import MANIFEST, Chat, Manifest
from explorer.methods.registry import EXPLAINER, find
from explorer.training.inputs import TrainingData
from explorer.training.train import check_output, choose_recipe, state_file, train

# Changes to a classifier's recipe that say how long to train, and so also apply to its explainer.
_SHARED_CHANGES = ("seed", "epochs", "min_steps", "max_steps")


def train_method(
    manifest: Manifest,
    recipe_name: str | None,
    changes: Mapping[str, object],
    data: TrainingData,
    output: Path,
    own_explainer: bool = True,
) -> Manifest:
    name, recipe = choose_recipe(manifest, recipe_name, changes)
    check_output(output)
    if manifest.chat:
        manifest = _on_base(manifest, manifest.chat, recipe.base_model)
    if manifest.family == "explainer":
        data = _positives(data)
    if manifest.family != "two-step" or not own_explainer:
        return train(manifest, name, recipe, data, output)
    explainer = find(EXPLAINER)[0]
    shared = {key: value for key, value in changes.items() if key in _SHARED_CHANGES}
    _, second = choose_recipe(explainer, name if name in explainer.recipes else None, shared)
    # Kept in the cache, so that a killed run and the other two-step methods need not train it again.
    kept = cache_folder() / "explainers" / state_file(explainer, second, data).stem
    if not (kept / MANIFEST).is_file():
        train(explainer, name, second, _positives(data), kept)
    return train(manifest, name, recipe, data, output, kept)


def _on_base(manifest: Manifest, chat: Chat, base: str) -> Manifest:
    """A chat model trained on another base goes by that base's name. The usual one is too large to fetch unasked."""
    if base == chat.model:
        if chat.download_gb and not on_disk(base):
            raise InputError(
                f"{base} is {chat.download_gb:g} GB. Run `symptom-explorer download {manifest.key}` first."
            )
        return manifest
    name, summary = f"{Path(base).name} + QLoRA", f"{base} tuned with QLoRA, then prompted with examples."
    own = Chat(model=base, form=chat.form, context_tokens=chat.context_tokens)
    return manifest.model_copy(update={"name": name, "summary": summary, "chat": own})


def _positives(data: TrainingData) -> TrainingData:
    return replace(data, train=[p for p in data.train if p.positive], dev=[p for p in data.dev if p.positive])
