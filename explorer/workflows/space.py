"""Write a folder that is a complete Hugging Face Space, and upload it."""

import shutil
from importlib.metadata import requires, version
from pathlib import Path

from explorer.core.errors import ExplorerError, InputError
from explorer.core.files import write_text
from explorer.core.settings import bundled
from explorer.methods.hub import on_disk
from explorer.methods.manifest import read_manifest

HARDWARE = {"cpu": "cpu-basic", "zerogpu": "zero-a10g"}
CPU_TORCH = "2.13.0+cpu"
# ZeroGPU runs only the versions that it lists.
ZEROGPU_TORCH = "2.11.0"
PYTHON = "3.12.12"
_MARKER = "title: Symptom Explorer"

_APP = '''"""The Space's entry point."""

{preamble}from explorer.ui.app import launch

launch(hosted=True)
'''
_ZEROGPU_PREAMBLE = '''import spaces


@spaces.GPU
def unused() -> None:
    """ZeroGPU starts only if a function asks for a GPU. The models run on the CPU, so visitors spend no quota."""


'''


def _readme(base_models: list[str]) -> str:
    preload = "preload_from_hub:\n" + "".join(f"  - {line}\n" for line in base_models) if base_models else ""
    return (
        f"---\n{_MARKER}\nemoji: 🔎\ncolorFrom: blue\ncolorTo: gray\nsdk: gradio\nsdk_version: {version('gradio')}\n"
        f'python_version: "{PYTHON}"\napp_file: app.py\n'
        f"short_description: Marks depressive symptoms in posts, for research\n{preload}---\n\n"
        "Symptom Explorer marks possible depressive symptoms (BDI-II) in social-media posts and shows the writer's own "
        "words as evidence. It is for research, is not validated for clinical decisions, and never diagnoses.\n\n"
        "The code is under the MIT licence. The models are for research use only; see the cards in `models/`.\n"
    )


def _requirements(hardware: str) -> str:
    # The builder installs gradio itself, with extras that cap pydantic, so nothing here is pinned more than it must be.
    own = [line for line in requires("symptom-explorer") or () if "extra ==" not in line]
    lines = [line for line in own if not line.startswith(("gradio", "torch"))]
    if hardware == "zerogpu":
        return "\n".join([f"torch=={ZEROGPU_TORCH}", "spaces", *lines, ""])
    return "\n".join(["--extra-index-url https://download.pytorch.org/whl/cpu", f"torch=={CPU_TORCH}", *lines, ""])


def _preloads(models: Path) -> list[str]:
    """Each base model with the files that are read; a whole repository also holds other frameworks' weights."""
    names = {read_manifest(path.parent).base_model for path in models.rglob("adapter_config.json")}
    lines = []
    for name in sorted(names):
        folder = on_disk(name)
        files = sorted(path.name for path in folder.iterdir() if path.is_file()) if folder else []
        lines.append(f"{name} {','.join(files)}".strip())
    return lines


def write_space(output: Path, hardware: str) -> None:
    """The Space gets the shipped methods only: a checkpoint trained on someone's own posts is theirs to copy in."""
    if hardware not in HARDWARE:
        raise InputError(f"The hardware must be one of: {', '.join(HARDWARE)}.")
    package, readme = Path(__file__).resolve().parent.parent, output / "README.md"
    is_space = readme.is_file() and _MARKER in readme.read_text(encoding="utf-8", errors="replace")
    if output.exists() and not is_space and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} is not empty. Choose a new folder, or one that this command wrote.")
    if package.parent == output.resolve() or output.resolve().is_relative_to(package):
        raise InputError("The Space cannot be written over the running program. Choose another folder.")
    shutil.rmtree(output / "explorer", ignore_errors=True)
    shutil.copytree(package, output / "explorer", ignore=shutil.ignore_patterns("__pycache__", "models", "assets"))
    for name in ("models", "assets"):
        shutil.copytree(bundled(name), output / name, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    large = ("*.onnx", "*.gz", "*.safetensors", "*.png", "*.model")
    write_text(output / ".gitattributes", "".join(f"{each} filter=lfs diff=lfs merge=lfs -text\n" for each in large))
    write_text(output / "app.py", _APP.format(preamble=_ZEROGPU_PREAMBLE if hardware == "zerogpu" else ""))
    write_text(output / "requirements.txt", _requirements(hardware))
    write_text(readme, _readme(_preloads(output / "models")))


def push_space(folder: Path, repository: str, hardware: str, private: bool) -> str:
    from huggingface_hub import HfApi

    if repository.count("/") != 1:
        raise InputError("Name the Space as USER/NAME.")
    api = HfApi()
    try:
        url = api.create_repo(
            repository,
            repo_type="space",
            space_sdk="gradio",
            space_hardware=HARDWARE[hardware],
            private=private,
            exist_ok=True,
        )
        wanted = ["README.md", "app.py", "requirements.txt", ".gitattributes", "explorer/**", "models/**", "assets/**"]
        api.upload_folder(
            repo_id=repository,
            repo_type="space",
            folder_path=folder,
            allow_patterns=wanted,
            ignore_patterns=["**/__pycache__/**"],
            delete_patterns=["explorer/**"],
            commit_message="Update Symptom Explorer",
        )
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise ExplorerError(
            f"The Space was written to {folder} but not uploaded ({status or type(error).__name__}). Log in with "
            "`hf auth login` and a write token. A CPU Space needs a paid plan; a free account needs --hardware zerogpu."
        ) from None
    return str(url)
