"""Finding base models on disk, and fetching them from the Hugging Face Hub when allowed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer.core.errors import MethodError

Progress = Callable[[str], None]

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "tokenizer.model")


def on_disk(name: str) -> Path | None:
    """A model's folder, if it is a local one or already downloaded. Never touches the network."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json") or try_to_load_from_cache(name, "adapter_config.json")
    except ValueError:
        return None
    return Path(config).parent if isinstance(config, str) and _has_weights(Path(config).parent) else None


def _has_weights(folder: Path) -> bool:
    for pattern in ("*model*.safetensors", "pytorch_model*.bin"):
        if files := sorted(folder.glob(pattern)):
            _, sharded, count = files[0].stem.rpartition("-of-")
            return not sharded or len(files) == int(count)
    return False


def has_tokenizer(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _TOKENIZER_FILES)


def local_copy(name: str, download: bool = True, progress: Progress | None = None) -> Path:
    """Return a model's folder, downloading it first if need be."""
    folder = on_disk(name)
    if folder and (Path(name).is_dir() or has_tokenizer(folder) or not download):
        return folder
    if not download:
        raise MethodError(f"The base model {name} is not installed. Run `symptom-explorer download` on this machine.")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError

    bar = _reporting_bar(name, progress) if progress else None
    try:
        # The small files come first, so that a folder with weights is a complete one.
        for patterns in (_SMALL_FILES, ["*model*.safetensors"], ["pytorch_model*.bin"]):
            folder = Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"], tqdm_class=bar))
            if _has_weights(folder):
                return folder
    except GatedRepoError:
        raise MethodError(f"{name} is gated. Accept its terms on huggingface.co, then set HF_TOKEN.") from None
    except Exception as error:
        raise MethodError(
            f"The base model {name} could not be downloaded ({type(error).__name__}). Check its name, the internet "
            "connection and the free disk space, and HF_TOKEN if it is gated; then try again."
        ) from None
    raise MethodError(f"The weights of {name} could not be downloaded. Check the internet connection and try again.")


def _reporting_bar(name: str, progress: Progress) -> Any:
    from tqdm.auto import tqdm

    class Bar(tqdm):
        """Passes the bytes that have arrived on to the caller."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            self.counts_bytes, self.received = options.get("unit") == "B", 0.0
            super().__init__(*args, **options)

        def update(self, n: float | None = 1) -> Any:
            self.received += n or 0
            if self.counts_bytes and self.total:
                progress(f"Downloading {name}: {self.received / 1e6:.0f} of {self.total / 1e6:.0f} MB")
            return super().update(n)

    progress(f"Downloading {name}")
    return Bar


def load_tokenizer(folder: Path, expected_size: int = 0) -> Any:
    """Load a tokenizer and check it: with its files missing, transformers builds an empty one without complaint."""
    from transformers import AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(folder) if has_tokenizer(folder) else None
    if tokenizer is None or (expected_size and len(tokenizer) != expected_size):
        raise MethodError(f"The tokenizer in {folder.name} is missing or damaged. Install or train the model again.")
    # Windows are measured against the recipe, so the tokenizer's own warning about length is noise.
    tokenizer.model_max_length = 10**9
    return tokenizer
