"""Find methods: every folder with a manifest, in the user's data folder first and then among those shipped."""

from collections.abc import Callable
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.settings import bundled, data_folder
from explorer.methods.base import Method
from explorer.methods.chat.method import ChatMethod
from explorer.methods.fine_tuned import Explainer, OneStep, TwoStep
from explorer.methods.manifest import MANIFEST, Manifest, read_manifest
from explorer.methods.tagger import Tagger

DEFAULT = "tagger"
EXPLAINER = "explainer"

_FAMILIES: dict[str, Callable[[Manifest, Path], Method]] = {"tagger": Tagger, "one-step": OneStep, "chat": ChatMethod}


def user_models() -> Path:
    return data_folder() / "models"


def folders() -> dict[str, Path]:
    """By key, which is the folder's name. The user's own checkpoint replaces a shipped one with the same key."""
    roots = (bundled("models"), user_models())
    found = (path.parent for root in roots for path in sorted(root.glob(f"*/{MANIFEST}")))
    return {folder.name: folder for folder in found if not folder.name.startswith(".")}


def find(key: str) -> tuple[Manifest, Path]:
    known = folders()
    if key not in known:
        choices = ", ".join(name for name in known if name != EXPLAINER)
        raise InputError(f"There is no method {key[:40]!r}. Choose one of: {choices}.")
    return read_manifest(known[key]).model_copy(update={"key": key}), known[key]


def build(manifest: Manifest, folder: Path) -> Method:
    if manifest.family == "explainer":
        raise InputError(
            "The explainer is the second half of the two-step methods. Choose one of those, such as t5-t5."
        )
    if manifest.family == "two-step":
        own = folder / EXPLAINER
        return TwoStep(manifest, folder, Explainer(*((read_manifest(own), own) if own.is_dir() else find(EXPLAINER))))
    return _FAMILIES[manifest.family](manifest, folder)


def get_method(key: str) -> Method:
    return build(*find(key))


def method_at(key_or_folder: str) -> Method:
    """A method by key or by checkpoint folder. Only for the command line: a visitor must not name paths."""
    folder = Path(key_or_folder)
    if key_or_folder not in folders() and (folder / MANIFEST).is_file():
        return build(read_manifest(folder), folder.resolve())
    return get_method(key_or_folder)


def survey() -> tuple[list[Method], list[str]]:
    """Every method in display order, and what is wrong with each folder that could not be read."""
    methods, problems = [], []
    for key in folders():
        try:
            manifest, folder = find(key)
            if manifest.family != "explainer":
                methods.append(build(manifest, folder))
        except InputError as error:
            problems.append(str(error))
    return sorted(methods, key=lambda method: (method.manifest.order, method.key)), problems


def all_methods() -> list[Method]:
    return survey()[0]
