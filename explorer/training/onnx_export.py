"""Export the tagger to ONNX in int8, and check that it still agrees with the torch model."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explorer.core.errors import ExplorerError
from explorer.methods.decision import Floats, sigmoid
from explorer.methods.manifest import Recipe
from explorer.methods.tagger import MODEL_FILE, OnnxTagger

MAX_MEAN_DIFFERENCE = 0.03


class _RowScaledEmbedding(torch.nn.Module):
    """Int8 with a scale for each token. ONNX Runtime would use one scale for the whole table."""

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("scales", weight.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127)
        self.register_buffer("table", (weight / self.scales).round().to(torch.int8))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.table[ids].float() * self.scales[ids]


class _RowScaledLinear(torch.nn.Module):
    """Brings every token's input to the same range, so that one token's outlier does not coarsen the others' int8."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        scales = states.abs().amax(-1, keepdim=True) + 1e-6
        return torch.nn.functional.linear(states / scales, self.linear.weight) * scales + self.linear.bias


class _Unpadded(torch.nn.Module):
    """The network for one unpadded window. It needs no mask, and so none of the code that builds one."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network = copy.deepcopy(network)
        embeddings = network.encoder.embeddings
        embeddings.word_embeddings = _RowScaledEmbedding(embeddings.word_embeddings.weight.detach())
        for layer in network.encoder.encoder.layer:
            for part in (layer.intermediate, layer.output):
                part.dense = _RowScaledLinear(part.dense)

    def forward(self, input_ids: torch.Tensor, pooling: torch.Tensor) -> torch.Tensor:
        encoder = self.network.encoder
        states = encoder.embeddings(input_ids=input_ids, token_type_ids=torch.zeros_like(input_ids))
        logits: torch.Tensor = self.network.head(pooling @ encoder.encoder(states).last_hidden_state)
        return logits


def export_tagger(
    network: Any, recipe: Recipe, folder: Path, texts: Sequence[str], expected: Sequence[Floats]
) -> dict[str, float]:
    """Write `model.onnx` beside the tokenizer, and return how far it is from `expected`, torch's logits for `texts`."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    network = network.cpu().eval()
    network.encoder.set_attn_implementation("eager")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        full = Path(scratch) / "fp32.onnx"
        torch.onnx.export(
            _Unpadded(network).eval(),
            (torch.ones(1, 9, dtype=torch.long), torch.ones(1, 2, 9)),
            full,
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
        logging.disable(logging.WARNING)
        try:
            # Seven-bit weights cannot overflow the 16-bit sums that CPUs without VNNI use.
            quantize_dynamic(
                full,
                folder / MODEL_FILE,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
                nodes_to_exclude=["/head/MatMul"],
            )
        finally:
            logging.disable(logging.NOTSET)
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
