"""The versions that checkpoints and results record."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

VERSION = "0.1.0"

_LIBRARIES = ("torch", "transformers", "peft", "onnxruntime", "scikit-learn", "sacrebleu", "rouge-score")


def library_versions() -> dict[str, str]:
    versions = {"symptom-explorer": VERSION}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
