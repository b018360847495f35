"""A checkpoint's model card, generated from its manifest."""

from collections.abc import Mapping

from explorer.methods.manifest import Manifest

_CORPUS_FILE = "train_written.jsonl"
_CORPUS = (
    "The project's corpus holds posts from CAMS (Garg et al. 2022), Dreaddit (Turcan and McKeown 2019), Counsel Chat "
    "(Bertagnolli 2020) and GoEmotions (Demszky et al. 2020), and model-written posts. All of it is model-labelled; "
    "no clinician has checked the labels."
)
_FAMILY_NOTES = {
    "two-step": "This is the classifier. The quotes come from the explainer that the two-step methods share, "
    "which is trained on positive posts only.",
    "explainer": "It is trained on positive posts only, and sees only text that a classifier has called positive.",
}


def _table(heading: str, rows: Mapping[str, object]) -> str:
    return "\n".join([f"| {heading} | value |", "| --- | --- |", *(f"| {k} | {v} |" for k, v in rows.items())])


def model_card(manifest: Manifest) -> str:
    parts = [f"# {manifest.name}", manifest.summary, _FAMILY_NOTES.get(manifest.family, "")]
    trained, study = manifest.trained, manifest.recipes.get("study")
    beside = f" The study used `{study.base_model}`." if study and study.base_model != manifest.base_model else ""
    parts.append(f"Base model: `{manifest.base_model}`.{beside}")
    if not trained:
        if manifest.recipes:
            parts.append(f"No weights are shipped. `symptom-explorer train {manifest.key}` trains it.")
    elif manifest.prompting.source:
        parts.append("Added from a checkpoint made elsewhere. Its data, figures and terms are its author's.")
    else:
        *files, dev = trained.data
        parts += [
            f"Weights: SHA-256 `{trained.weights_sha256}`.",
            "## Data",
            "\n".join(f"- `{file.name}`: {file.posts:,} posts, SHA-256 `{file.sha256[:12]}`" for file in files),
            _CORPUS if any(file.name == _CORPUS_FILE for file in files) else "",
            f"## Recipe `{trained.recipe_name}`",
            _table("field", trained.recipe.model_dump()),
            "## Figures",
            f"Epoch {trained.best_epoch} and the thresholds were chosen on `{dev.name}` ({dev.posts:,} "
            "posts), so these "
            "figures are optimistic. `symptom-explorer evaluate` gives figures on other posts.",
            _table("on dev", trained.dev),
            _table("int8 against torch, on dev", trained.export) if trained.export else "",
        ]
    parts += [
        "## Terms",
        "Research use only: the terms of the training data allow nothing else. The base model's licence also applies.",
        "## Limits",
        "It marks possible symptoms in English text and never diagnoses. It is not validated for clinical decisions. "
        "It misses some evidence, including talk of suicide, and marks some that is not there. "
        "How it does across ages, dialects and platforms has not been measured.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
