"""Int8 stand-ins for an encoder's linear layers and embeddings, which export to ONNX's integer operators."""

from collections.abc import Sequence
from typing import Any

import torch

# Seven-bit weights cannot overflow the 16-bit sums that CPUs without VNNI use.
LARGEST = 63
DAMPING = 0.05
BLOCK = 128


def _steps(weight: torch.Tensor, coarseness: float) -> torch.Tensor:
    """Each row's step: `coarseness` times its root mean square, or more if its largest weight needs it."""
    wanted = coarseness * weight.square().mean(1).sqrt()
    return torch.maximum(wanted, weight.abs().amax(1) / LARGEST).clamp(min=1e-8)


def round_columns(weight: torch.Tensor, moments: torch.Tensor) -> torch.Tensor:
    """Round to whole numbers a column at a time, letting the later columns make up for each error as far as the
    inputs' second `moments` allow (GPTQ, Frantar et al. 2023)."""
    damped = moments.double() + (DAMPING * moments.diagonal().mean() + 1e-8) * torch.eye(len(moments))
    factor = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(damped)), upper=True)
    shares = (factor / factor.diagonal()[:, None]).float()
    columns = weight.T.clone(memory_format=torch.contiguous_format)
    for start in range(0, len(columns), BLOCK):
        end, errors = min(start + BLOCK, len(columns)), []
        for at in range(start, end):
            whole = columns[at].round().clamp(-LARGEST, LARGEST)
            errors.append(columns[at] - whole)
            columns[at] = whole
            columns[at + 1 : end].addr_(shares[at, at + 1 : end], errors[-1], alpha=-1)
        columns[end:] -= shares[start:end, end:].T @ torch.stack(errors)
    return columns.T


class Int8Embedding(torch.nn.Module):
    """It has a step for each token. ONNX Runtime's own quantiser would use one for the whole table."""

    def __init__(self, weight: torch.Tensor, coarseness: float) -> None:
        super().__init__()
        self.steps = torch.nn.Buffer(_steps(weight, coarseness)[:, None])
        self.table = torch.nn.Buffer((weight / self.steps).round().to(torch.int8))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.table[ids].float() * self.steps[ids]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, states: torch.Tensor, weight: torch.Tensor, steps: torch.Tensor) -> torch.Tensor:
        return states @ weight.float() * steps

    @staticmethod
    def symbolic(graph: Any, states: Any, weight: Any, steps: Any) -> Any:
        whole, step, zero = graph.op("DynamicQuantizeLinear", states, outputs=3)
        product = graph.op("Cast", graph.op("MatMulInteger", whole, weight, zero), to_i=1)
        return graph.op("Mul", product, graph.op("Mul", step, steps))


class Int8Linear(torch.nn.Module):
    """ONNX Runtime gives a whole input one step. So that no outlier coarsens the rest, loud features are turned down
    (and their weights up), and every token is brought to the same range."""

    def __init__(self, linear: torch.nn.Linear, inputs: torch.Tensor, coarseness: float) -> None:
        super().__init__()
        loudness = inputs.square().mean(0).sqrt() + 1e-6
        self.volume = torch.nn.Buffer((loudness.median() / loudness).sqrt().clamp(max=1))
        weight, inputs = linear.weight / self.volume, inputs * self.volume
        self.steps = torch.nn.Buffer(_steps(weight, coarseness))
        whole = round_columns(weight / self.steps[:, None], inputs.T @ inputs / len(inputs))
        self.weight = torch.nn.Buffer(whole.T.to(torch.int8).contiguous())
        self.bias = linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        states = states * self.volume
        ranges = states.abs().amax(-1, keepdim=True) + 1e-6
        product: torch.Tensor = _Product.apply(states / ranges, self.weight, self.steps)
        return product * ranges + self.bias


@torch.no_grad()
def quantise(encoder: Any, windows: Sequence[list[int]], coarseness: float) -> None:
    """Replace the encoder's weights in place. `windows` are token ids that show what its layers usually get."""
    seen: dict[torch.nn.Module, list[torch.Tensor]] = {}
    linears = {name: part for name, part in encoder.named_modules() if isinstance(part, torch.nn.Linear)}
    hooks = [
        part.register_forward_pre_hook(lambda part, inputs: seen.setdefault(part, []).append(inputs[0][0]))
        for part in linears.values()
    ]
    for ids in windows:
        encoder(input_ids=torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    for name, linear in linears.items():
        encoder.set_submodule(name, Int8Linear(linear, torch.cat(seen.pop(linear)), coarseness))
    tables = encoder.embeddings
    tables.word_embeddings = Int8Embedding(tables.word_embeddings.weight, coarseness)
    tables.position_embeddings = Int8Embedding(tables.position_embeddings.weight, 0)
