"""Process-wide behaviour of transformers and bitsandbytes."""

import importlib
import logging
import sys
import threading
from contextlib import suppress

import transformers

# from_pretrained changes process-wide state, such as the default dtype, while it runs.
LOADING = threading.Lock()


def quiet() -> None:
    """Keep the libraries from printing, and from going to the network unasked. Call it before loading a model."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with LOADING:
        if "bitsandbytes" not in sys.modules:
            _import_bitsandbytes()


def _import_bitsandbytes() -> None:
    """On a processor with bf16 this import, which peft makes too, asks the Hub for native code through `kernels`.
    With that package hidden it uses its own, and warns of it."""
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    kernels = sys.modules.get("kernels")
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        with suppress(ImportError):
            importlib.import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        if kernels:
            sys.modules["kernels"] = kernels
