"""The benchmark's baselines: the same work done the usual way."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from explorer.core.hardware import cores
from explorer.core.records import Prediction
from explorer.methods import formats
from explorer.methods.base import Method
from explorer.methods.encoding import WindowEncoder
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.libraries import quiet
from explorer.methods.manifest import Prompting
from explorer.training.tagger_task import load_encoder

BATCH_SIZE = 16
T5_LARGE = "google-t5/t5-large"


def _sorted_batches(rows: list[list[int]], tokenizer: Any) -> list[Any]:
    rows = sorted(rows, key=len)
    batches = (rows[at : at + BATCH_SIZE] for at in range(0, len(rows), BATCH_SIZE))
    return [tokenizer.pad({"input_ids": batch}, return_tensors="pt") for batch in batches]


def encoder(tagger: Method) -> Callable[[Sequence[str]], object]:
    """The tagger's architecture in fp32, on the tagger's windows."""
    quiet()
    recipe = tagger.trained.recipe
    model, tokenizer = load_encoder(recipe).requires_grad_(False), load_tokenizer(local_copy(recipe.base_model))
    encode = WindowEncoder(tokenizer.backend_tokenizer, recipe.window)
    return lambda texts: [
        model(**batch) for batch in _sorted_batches([w.ids for t in texts for w in encode(t)], tokenizer)
    ]


def _windows(writer: Any, texts: Sequence[str]) -> list[list[int]]:
    return [ids for text in texts for _, ids in writer.windows(text)]


def generate(writer: Any, texts: Sequence[str]) -> list[Any]:
    """Greedy `generate` with the same weights, on the same windows."""
    options = {"num_beams": 1, "no_repeat_ngram_size": 0, "do_sample": False}
    return [
        writer.model.generate(
            **batch.to(writer.model.device), max_new_tokens=2 * batch.input_ids.shape[1] + 16, **options
        )
        for batch in _sorted_batches(_windows(writer, texts), writer.tokenizer)
    ]


def ctranslate2(writer: Any) -> Callable[[Sequence[str]], object]:
    from ctranslate2 import Translator
    from ctranslate2.converters import TransformersConverter

    with tempfile.TemporaryDirectory() as scratch:
        writer.model.save_pretrained(scratch)
        writer.tokenizer.save_pretrained(scratch)
        converted = TransformersConverter(scratch).convert(str(Path(scratch) / "int8"), quantization="int8")
        translator = Translator(converted, intra_threads=cores())
    pieces = writer.tokenizer.convert_ids_to_tokens
    return lambda texts: translator.translate_batch([pieces(ids) for ids in _windows(writer, texts)], beam_size=1)


def forced_t5_large(prediction: Prediction) -> Callable[[], object]:
    """The study's design, made to write a prediction's evidence: the work is the same whatever its weights say."""
    base = local_copy(T5_LARGE)
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(base, dtype=torch.float32), load_tokenizer(base)
    inputs = tokenizer(formats.source(prediction.text, Prompting()), return_tensors="pt")
    target = tokenizer(formats.target(prediction.quotes, Prompting())).input_ids
    return lambda: model.generate(
        **inputs, max_new_tokens=len(target), prefix_allowed_tokens_fn=lambda _, written: [target[len(written) - 1]]
    )
