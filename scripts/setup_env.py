"""Make `.venv` and install the project in it: `python scripts/setup_env.py [EXTRAS]`.

Plain torch on Linux is a CUDA build of several GB, so a machine with no NVIDIA GPU gets the CPU build.
TORCH=cpu or TORCH=gpu in the environment overrides that choice.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CPU_TORCH = "torch==2.13.0+cpu"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def pip(*arguments: str, check: bool = True) -> bool:
    return subprocess.run([str(PYTHON), "-m", "pip", *arguments], cwd=ROOT, check=check).returncode == 0


def install_torch() -> None:
    wanted = os.environ.get("TORCH") or ("gpu" if shutil.which("nvidia-smi") else "cpu")
    if sys.platform == "linux" and wanted == "cpu":
        if not pip("install", "--no-compile", CPU_TORCH, check=False):
            pip("install", "--no-compile", CPU_TORCH, "--index-url", CPU_INDEX)
    elif wanted == "gpu" and any((ROOT / ".venv").glob("lib/*/site-packages/torch-*+cpu.dist-info")):
        pip("uninstall", "--yes", "torch")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Symptom Explorer needs Python 3.11 or newer. Name one: make PYTHON=python3.12 run")
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    try:
        install_torch()
        pip("install", "--no-compile", "--editable", f".[{sys.argv[1]}]" if len(sys.argv) > 1 else ".")
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; pip's message is above. Check the network and run it again.")


if __name__ == "__main__":
    main()
