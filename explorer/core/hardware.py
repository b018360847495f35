"""The processor, as far as this process may use it."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

MAX_THREADS = 8


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores() -> int:
    """How many threads to work on."""
    return min(MAX_THREADS, _usable_cores())


def hardware() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        info = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        name = re.findall(r"model name\s*: (.*)", info)[0]
        name += " (AVX-512)" if "avx512f" in info else " (AVX2)" if "avx2" in info else ""
    count = _usable_cores()
    return f"{name}, {count} {'core' if count == 1 else 'cores'}"
