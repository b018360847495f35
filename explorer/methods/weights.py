"""Which files of a checkpoint folder are its weights, and checking them against the manifest."""

from pathlib import Path

from explorer.core.errors import MethodError
from explorer.core.files import sha256
from explorer.methods.manifest import Manifest


def weight_files(folder: Path) -> list[Path]:
    patterns = ("*.onnx", "*.onnx.gz", "*.safetensors", "pytorch_model*.bin")
    return sorted((path for pattern in patterns for path in folder.glob(pattern)), key=lambda path: path.name)


def weights_hash(folder: Path) -> str:
    return sha256(*weight_files(folder))


def check_weights(folder: Path, manifest: Manifest) -> None:
    """A flipped byte can load without error and answer nonsense, so the hash is checked first."""
    if manifest.trained and weights_hash(folder) != manifest.trained.weights_sha256:
        raise MethodError(
            f"The weights of {manifest.name} are missing or damaged. "
            f"Install Symptom Explorer again, or run `symptom-explorer train {manifest.key}`."
        )
