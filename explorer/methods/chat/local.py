"""The back end for a chat model on this machine, in 4 bits."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from explorer.methods.base import Run
from explorer.methods.chat.prompt import REPLY_TOKENS, Message, Reply
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.libraries import LOADING, quiet
from explorer.methods.manifest import Manifest
from explorer.methods.networks import checkpoint_folders

# Part of the format that Vicuna was trained on, so it cannot be reworded.
_VICUNA_SYSTEM = (
    "A chat between a curious user and an artificial intelligence assistant. "
    "The assistant gives helpful, detailed, and polite answers to the user's questions."
)
_RAW_QUESTION = "Question: Does the post show depressive symptoms?"


def load_in_4_bits(folder: Path) -> Any:
    on_gpu = torch.cuda.is_available()
    dtype = (torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16) if on_gpu else torch.float32
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
    device = {"": int(os.environ.get("LOCAL_RANK", "0"))} if on_gpu else "cpu"
    return AutoModelForCausalLM.from_pretrained(folder, quantization_config=config, dtype=dtype, device_map=device)


def prompt_ids(tokenizer: Any, form: str, messages: Sequence[Message]) -> list[int]:
    """The conversation in the model's own prompt form, ready for its reply."""
    if form == "template" and tokenizer.chat_template:
        text = tokenizer.apply_chat_template(list(messages), tokenize=False, add_generation_prompt=True)
        return list(tokenizer(text, add_special_tokens=False).input_ids)
    if form == "vicuna":
        opening, user, assistant = f"{_VICUNA_SYSTEM} ", "USER: {} ASSISTANT:", " {}</s>"
    else:
        opening, user, assistant = "", f"{{}} {_RAW_QUESTION}\nAnswer:", " {}\n\n"
    turns = ((user if turn["role"] == "user" else assistant).format(turn["content"]) for turn in messages)
    return list(tokenizer(opening + "".join(turns)).input_ids)


class LocalWeights:
    def __init__(self, manifest: Manifest, folder: Path, run: Run) -> None:
        adapter = None
        if manifest.trained:
            base, adapter, vocabulary = checkpoint_folders(manifest, folder, run)
        else:
            base = vocabulary = local_copy(manifest.base_model, not run.hosted, run.progress)
        quiet()
        with LOADING:
            self.tokenizer = load_tokenizer(vocabulary, manifest.trained.vocabulary_size if manifest.trained else 0)
            self.model = load_in_4_bits(base)
            if adapter:
                from peft import PeftModel

                self.model = PeftModel.from_pretrained(self.model, adapter)
        self.model.eval().requires_grad_(False)
        self.nbytes = int(self.model.get_memory_footprint())


class LocalChat:
    """One caller's use of shared weights. The instructions and examples are computed once, for all its posts."""

    def __init__(self, weights: LocalWeights, form: str, name: str, run: Run) -> None:
        self.model, self.tokenizer = weights.model, weights.tokenizer
        self.form, self.name, self.run = form, name, run
        self._prefix: list[int] = []
        self._cache: Any = None

    def count(self, messages: Sequence[Message]) -> int:
        return len(prompt_ids(self.tokenizer, self.form, messages))

    def replies(self, conversations: Sequence[list[Message]]) -> list[Reply]:
        return [self._reply(messages) for messages in conversations]

    def _shared_cache(self, messages: list[Message], ids: list[int]) -> Any:
        if not self._prefix or ids[: len(self._prefix)] != self._prefix:
            # What this prompt shares with one about no post at all is what every prompt shares.
            opening = messages[-1]["content"].rpartition('Post: "')[0] if len(messages) == 1 else ""
            blank = prompt_ids(self.tokenizer, self.form, [*messages[:-1], {"role": "user", "content": opening}])
            shared = next((at for at, pair in enumerate(zip(ids, blank, strict=False)) if pair[0] != pair[1]), 0)
            self._prefix, self._cache = ids[:shared], None
            if shared:
                prefix = torch.tensor([self._prefix], device=self.model.device)
                self._cache = self.model(input_ids=prefix, use_cache=True, logits_to_keep=1).cache
        return copy.deepcopy(self._cache)

    def _reply(self, messages: list[Message]) -> Reply:
        ids = prompt_ids(self.tokenizer, self.form, messages)
        prompt = torch.tensor([ids], device=self.model.device)
        next_turn = "\nPost:"
        limit = min(REPLY_TOKENS, 2 * len(self.tokenizer(messages[-1]["content"]).input_ids) + 200)

        def stop(tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            done = self.run.cancel.is_set() or next_turn in self.tokenizer.decode(tokens[0, len(ids) :][-6:])
            return torch.tensor([done], device=tokens.device)

        written = self.model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            cache=self._shared_cache(messages, ids),
            do_sample=False,
            max_new_tokens=limit,
            stopping_criteria=[stop],
            pad_token_id=self.tokenizer.eos_token_id,
        )[0, len(ids) :]
        if len(written) >= limit or self.run.cancel.is_set():
            return Reply(None, self.name, "The reply was cut off before its end.", len(ids), len(written))
        text = self.tokenizer.decode(written, skip_special_tokens=True).partition(next_turn)[0]
        return Reply(text, self.name, None, len(ids), len(written))
