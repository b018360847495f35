"""Every setting, read from the environment, and the folders that the product uses."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from explorer.core.errors import InputError

PREFIX = "SYMPTOM_EXPLORER_"
DEFAULT_HELP_LINE = (
    "If someone may be in danger now, contact local emergency services. "
    "Crisis lines by country are listed at findahelpline.com."
)


def setting(name: str, default: str = "") -> str:
    return os.environ.get(PREFIX + name, "").strip() or default


def _number(name: str, default: float) -> float:
    try:
        return float(setting(name, str(default)))
    except ValueError:
        raise InputError(f"{PREFIX}{name} must be a number.") from None


def method_prefix(key: str) -> str:
    """The start of a method's own settings: `gpt-3.5` has GPT_3_5_URL, GPT_3_5_MODEL and GPT_3_5_KEY."""
    return re.sub(r"\W", "_", key).upper() + "_"


@dataclass(frozen=True, slots=True)
class Settings:
    hosted: bool
    help_line: str
    login: tuple[str, str] | None
    memory_gb: float
    host_key_tokens: int

    @classmethod
    def from_environment(cls) -> "Settings":
        user, _, password = setting("LOGIN").partition(":")
        if setting("LOGIN") and not (user and password):
            raise InputError(f"{PREFIX}LOGIN must have the form user:password.")
        return cls(
            hosted=setting("HOSTED", "0").lower() not in ("0", "false", "no") or "SPACE_ID" in os.environ,
            help_line=setting("HELP_LINE", DEFAULT_HELP_LINE),
            login=(user, password) if user else None,
            memory_gb=_number("MEMORY_GB", 6),
            host_key_tokens=int(_number("HOST_KEY_TOKENS", 0)),
        )


def bundled(name: str) -> Path:
    """Find `models` or `assets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def data_folder() -> Path:
    """The user's own checkpoints, corpus and reviews."""
    return Path(setting("DATA") or platformdirs.user_data_path("symptom-explorer", appauthor=False))


def cache_folder() -> Path:
    """Files that can be made again."""
    return Path(setting("CACHE") or platformdirs.user_cache_path("symptom-explorer", appauthor=False))
