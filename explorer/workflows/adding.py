"""Make a plain transformers checkpoint or PEFT adapter into a method."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.files import write_text
from explorer.methods.base import Method, Run
from explorer.methods.chat.method import ChatMethod
from explorer.methods.chat.prompt import conversation
from explorer.methods.fine_tuned import FineTuned
from explorer.methods.hub import local_copy
from explorer.methods.manifest import (
    CARD,
    KEY_PATTERN,
    Chat,
    Family,
    Manifest,
    Prompting,
    Recipe,
    Trained,
    write_manifest,
)
from explorer.methods.registry import build, folders, user_models
from explorer.methods.weights import weight_files, weights_hash
from explorer.training.card import model_card

SAMPLE_POST = "The new job is fine. I have not slept properly in weeks."


@dataclass(frozen=True, slots=True)
class Overrides:
    key: str | None = None
    base: str | None = None
    tokenizer: str | None = None
    prompt: str | None = None
    positive_label: str | None = None


def _config(folder: Path, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes())) if (folder / name).is_file() else {}
    except (TypeError, ValueError):
        raise InputError(f"{folder / name} is not valid JSON.") from None


def _family(config: dict[str, Any], adapter: dict[str, Any]) -> Family:
    kinds = " ".join([str(adapter.get("task_type") or ""), *(config.get("architectures") or ())])
    if "SEQ_CLS" in kinds or "ForSequenceClassification" in kinds:
        return "two-step"
    if config.get("is_encoder_decoder") or "SEQ_2_SEQ_LM" in kinds:
        return "one-step"
    if "CAUSAL_LM" in kinds or "ForCausalLM" in kinds or "LMHeadModel" in kinds:
        return "chat"
    raise InputError("This checkpoint is not a text-to-text model, a sequence classifier or a chat model.")


def describe_checkpoint(source: str, given: Overrides) -> Manifest:
    folder = local_copy(source)
    source = str(folder.resolve()) if Path(source).is_dir() else source
    adapter = _config(folder, "adapter_config.json")
    base = (given.base or adapter.get("base_model_name_or_path")) if adapter else given.base or source
    if not base:
        raise InputError("The adapter does not say which model it is for. Name that with --base.")
    config = _config(local_copy(base) if adapter else folder, "config.json")
    if not config or not weight_files(folder):
        raise InputError(f"{source} is not a transformers checkpoint or a PEFT adapter: it lacks a config or weights.")
    family = _family(config, adapter)
    labels = [str(label).lower() for label in (config.get("id2label") or {}).values()]
    if family == "two-step" and given.positive_label and labels and given.positive_label.lower() not in labels:
        raise InputError(f"The classifier has no label {given.positive_label!r}. It has: {', '.join(labels)}.")
    if family == "two-step" and not given.positive_label and len(labels) > 2 and "positive" not in labels:
        raise InputError(f"Say with --positive-label which label means a symptom: {', '.join(labels)}.")
    key = given.key or re.sub(r"[^a-z0-9._-]+", "-", Path(source).name.lower()).strip("-._")
    if not re.match(KEY_PATTERN, key) or key in folders():
        raise InputError(f"The key {key!r} is taken or not valid. Give another with --key: lower case, digits, - . _")
    positions = int(config.get("max_position_embeddings") or config.get("n_positions") or 512)
    spoken = {"tokenizer": given.tokenizer, "prefix": given.prompt, "positive": given.positive_label}
    recipe = Recipe(
        base_model=base,
        writes_text=family != "two-step",
        lora_rank=int(adapter.get("r", 1)) if adapter else 0,
        window=300,
        max_input_tokens=min(positions, 512),
        max_output_tokens=min(positions, 512),
    )
    return Manifest(
        key=key,
        name=key,
        family=family,
        summary="Added from a checkpoint made elsewhere.",
        prompting=Prompting(source=source, **{name: value for name, value in spoken.items() if value is not None}),
        chat=Chat(model=base, context_tokens=min(positions, 8192)) if family == "chat" else None,
        trained=Trained(recipe_name="added", recipe=recipe, weights_sha256=weights_hash(folder)),
    )


def raw_reply(method: Method, run: Run) -> str:
    """What the model itself writes for the sample post, before any parsing."""
    if isinstance(method, ChatMethod):
        with method.backend(run) as backend:
            (reply,) = backend.replies([conversation(method.shots(backend, run), SAMPLE_POST)])
        return str(reply.text or reply.problem)
    assert isinstance(method, FineTuned)
    with method.network(run) as network:
        ids = network.encode(SAMPLE_POST)
        if not method.trained.recipe.writes_text:
            return f"log odds of positive: {network.judge([ids])[0][0]:.2f}"
        return str(network.write([ids])[0] or "(the reply did not end)")


def add_method(source: str, given: Overrides) -> tuple[Method, str]:
    """The method is kept only if it loads and replies. The weights stay where they are."""
    manifest = describe_checkpoint(source, given)
    folder = user_models() / manifest.key
    method = build(manifest, folder)
    reply = raw_reply(method, Run())
    write_manifest(folder, manifest)
    write_text(folder / CARD, model_card(manifest))
    return method, reply
