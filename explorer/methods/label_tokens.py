"""Reading a text-to-text model's label from one decoder step, for training and serving alike."""

from dataclasses import dataclass
from typing import Any, Self

import torch

from explorer.core.errors import MethodError
from explorer.methods.manifest import Prompting


@dataclass(frozen=True, slots=True)
class LabelTokens:
    """After the decoder has been given `lead`, its next token tells the two labels apart."""

    lead: list[int]
    positive: int
    negative: int

    @classmethod
    def of(cls, tokenizer: Any, network: Any, prompting: Prompting) -> Self:
        positive, negative = tokenizer(prompting.positive).input_ids, tokenizer(prompting.negative).input_ids
        for at, (yes, no) in enumerate(zip(positive, negative, strict=False)):
            if yes != no:
                return cls([network.config.decoder_start_token_id, *positive[:at]], yes, no)
        raise MethodError("The tokenizer cannot tell the positive label from the negative one.")


def label_logits(
    network: Any, memory: torch.Tensor, mask: torch.Tensor, labels: LabelTokens
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each row: the log odds of positive, and whether the model's likeliest token is a label at all."""
    lead = torch.tensor([labels.lead] * len(memory), device=memory.device)
    logits = network(encoder_outputs=(memory,), attention_mask=mask, decoder_input_ids=lead, use_cache=False).logits
    last = logits[:, -1]
    best = last.argmax(-1)
    return last[:, labels.positive] - last[:, labels.negative], (best == labels.positive) | (best == labels.negative)
