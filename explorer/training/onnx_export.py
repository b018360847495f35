"""Export the tagger to ONNX in int8, and check that it still agrees with the torch model."""

import copy
import io
import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explorer.core.errors import ExplorerError
from explorer.methods.decision import Floats, sigmoid
from explorer.methods.manifest import Recipe
from explorer.methods.tagger import MODEL_FILE, PACKED_MODEL_FILE, OnnxTagger
from explorer.training.quantise import quantise

MAX_MEAN_DIFFERENCE = 0.03


class _Unpadded(torch.nn.Module):
    """The network for one unpadded window. It needs no mask, and so none of the code that builds one."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, input_ids: torch.Tensor, pooling: torch.Tensor) -> torch.Tensor:
        encoder = self.network.encoder
        states = encoder.embeddings(input_ids=input_ids, token_type_ids=torch.zeros_like(input_ids))
        logits: torch.Tensor = self.network.head(pooling @ encoder.encoder(states)[0])
        return logits


def write_tagger(network: Any, recipe: Recipe, folder: Path, windows: Sequence[list[int]]) -> None:
    """Write the model in int8, rounded to suit `windows` of token ids. With a coarse step it is also compressed."""
    network = copy.deepcopy(network).cpu().eval()
    network.encoder.set_attn_implementation("eager")
    quantise(network.encoder, windows, recipe.weight_step)
    written = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Unpadded(network).eval(),
            (torch.ones(1, 9, dtype=torch.long), torch.ones(1, 2, 9)),
            written,
            input_names=["input_ids", "pooling"],
            output_names=["logits"],
            dynamic_axes={
                "input_ids": {1: "tokens"},
                "pooling": {1: "sentences", 2: "tokens"},
                "logits": {1: "sentences"},
            },
            opset_version=17,
            dynamo=False,
        )
    if recipe.weight_step:
        # Weights repeat nothing, so a search for repeats would only make the file larger.
        packer = zlib.compressobj(9, wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
        (folder / PACKED_MODEL_FILE).write_bytes(packer.compress(written.getbuffer()) + packer.flush())
    else:
        (folder / MODEL_FILE).write_bytes(written.getbuffer())


def check_tagger(folder: Path, recipe: Recipe, texts: Sequence[str], expected: Sequence[Floats]) -> dict[str, float]:
    """Return how far the written model is from `expected`, torch's logits for `texts`."""
    found = np.array([row for rows in OnnxTagger(folder, recipe.window).read(texts) for _, row in rows])[:, 0]
    wanted = np.concatenate(expected)[:, 0]
    difference = np.abs(sigmoid(found) - sigmoid(wanted))
    if not difference.mean() <= MAX_MEAN_DIFFERENCE:
        raise ExplorerError(
            f"The int8 model's probabilities differ from torch's by {difference.mean():.3f} on average."
        )
    return {
        "sentences": len(found),
        "same_side_of_half": round(float(((found > 0) == (wanted > 0)).mean()), 4),
        "mean_difference": round(float(difference.mean()), 4),
        "largest_difference": round(float(difference.max()), 4),
    }
