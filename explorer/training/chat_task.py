"""QLoRA: adapters on a 4-bit chat model, trained on the chat prompt with the loss on the reply alone."""

from collections.abc import Sequence
from typing import Any

import torch

from explorer.core.records import LabelledPost
from explorer.core.sentences import word_windows
from explorer.methods import formats
from explorer.methods.chat.local import load_in_4_bits, prompt_ids
from explorer.methods.chat.prompt import conversation
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.manifest import Prompting, Recipe
from explorer.training.task import IGNORED, Example, Task, evidence_in


class ChatTask(Task):
    def __init__(self, recipe: Recipe, form: str) -> None:
        from peft import prepare_model_for_kbit_training

        super().__init__(recipe)
        self.form = form
        base = local_copy(recipe.base_model)
        self.tokenizer = load_tokenizer(base)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        model = prepare_model_for_kbit_training(
            load_in_4_bits(base), torch.cuda.is_available(), activation_checkpointing_kwargs={"use_reentrant": False}
        )
        self.model = self.adapt(model, "CAUSAL_LM")

    def examples(self, post: LabelledPost) -> list[Example]:
        examples = []
        for start, end in word_windows(post.text, self.recipe.window):
            quotes = evidence_in(post, (start, end))
            prompt = prompt_ids(self.tokenizer, self.form, conversation([], post.text[start:end]))
            reply = self.tokenizer(formats.target(quotes, Prompting()), add_special_tokens=False).input_ids
            examples.append(Example([*prompt, *reply, self.tokenizer.eos_token_id], len(prompt), not quotes))
        return examples

    def loss(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        labels = self.pad([[IGNORED] * example.target + example.ids[example.target :] for example in batch], IGNORED)
        loss: torch.Tensor = model(**self.inputs(batch), labels=labels, use_cache=False).loss
        return loss
