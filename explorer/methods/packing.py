"""Linear layers with their weights laid out once for oneDNN. The arithmetic stays fp32.

A decoder pass multiplies a few rows by large matrices, where torch's default spends most of its time rearranging the
weights. This about halves the time on an AVX2 processor.
"""

import platform
from typing import Any

import torch

USUAL_ROWS = 16


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), USUAL_ROWS)
        self.bias = linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")


def _can_pack() -> bool:
    """These operators are torch's own, not public, so they are tried before they are trusted."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    linear, states = torch.nn.Linear(8, 8).requires_grad_(False), torch.ones(2, 3, 8)
    try:
        return bool(torch.allclose(_PackedLinear(linear)(states), linear(states), atol=1e-5))
    except (AttributeError, RuntimeError, TypeError):
        return False


def pack(model: Any) -> None:
    """Replace a CPU model's linear layers in place. It can then answer, but not be trained or saved."""
    if model.device.type == "cpu" and _can_pack():
        for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
            model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
