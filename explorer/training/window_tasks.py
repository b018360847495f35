"""The study's fine-tuned models: text to text (one step, label only, explainer) and encoder classifiers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

from explorer.core.normalise import plain_quotes
from explorer.core.records import LabelledPost, Range
from explorer.methods import formats
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.label_tokens import LabelTokens, label_logits
from explorer.methods.manifest import Prompting, Recipe
from explorer.methods.windows import fitting_windows
from explorer.training.calibrate import calibrate
from explorer.training.task import IGNORED, Example, Task, Validation, by_length, evidence_in, has_near_miss

# Vocabularies are sorted by frequency, so these are the likeliest wrong tokens.
COMMON_TOKENS = 2000


class WindowTask(Task):
    """A model that reads a post in windows of whole sentences and gives each a logit."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.base = local_copy(recipe.base_model)
        self.tokenizer = load_tokenizer(self.base)

    @abstractmethod
    def source(self, text: str) -> str: ...

    @abstractmethod
    def target(self, quotes: list[str]) -> Any: ...

    @abstractmethod
    def logits(self, batch: Sequence[Example]) -> torch.Tensor: ...

    def windows(self, post: LabelledPost) -> list[tuple[Range, list[int]]]:
        def encode(text: str) -> list[int]:
            return list(self.tokenizer(self.source(text)).input_ids)

        return fitting_windows(post.text, self.recipe.window, self.recipe.max_input_tokens, encode)

    def examples(self, post: LabelledPost) -> list[Example]:
        examples = []
        for window, ids in self.windows(post):
            quotes = evidence_in(post, window)
            examples.append(Example(ids, self.target(quotes), not quotes and not has_near_miss(post, window)))
        return examples

    def validate(self, posts: Sequence[LabelledPost]) -> Validation:
        windows = [self.windows(post) for post in posts]
        examples = [Example(ids, None) for row in windows for _, ids in row]
        logits = np.zeros(len(examples))
        for batch in by_length(examples):
            logits[batch] = self.logits([examples[at] for at in batch]).float().cpu().numpy()
        rows = list(zip(posts, windows, strict=True))
        calibration, figures = calibrate(
            np.split(logits, np.cumsum([len(row) for row in windows])[:-1]),
            [[bool(evidence_in(post, window)) for window, _ in row] for post, row in rows],
            [[len(ids) for _, ids in row] for row in windows],
            self.recipe.calibrate,
        )
        return Validation(sum(figures.values()), figures, calibration)


class ClassifierTask(WindowTask):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        labels = {0: "negative", 1: "positive"}
        model = AutoModelForSequenceClassification.from_pretrained(self.base, id2label=labels, dtype=torch.float32)
        self.model = self.adapt(model, "SEQ_CLS")

    def source(self, text: str) -> str:
        return plain_quotes(text)

    def target(self, quotes: list[str]) -> int:
        return int(bool(quotes))

    def loss(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        logits = model(**self.inputs(batch)).logits
        return functional.cross_entropy(logits, torch.tensor([e.target for e in batch], device=logits.device))

    def logits(self, batch: Sequence[Example]) -> torch.Tensor:
        logits: torch.Tensor = self.model(**self.inputs(batch)).logits
        return logits[:, 1] - logits[:, 0]


class _TokenLosses(torch.nn.Module):
    """Cross-entropy of each target token, decoding one-word targets apart so that they need no padding."""

    def __init__(self, network: Any, sampled_vocabulary: bool) -> None:
        super().__init__()
        self.network = network
        self.sampled_vocabulary = sampled_vocabulary

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        network, config = self.network, self.network.config
        memory = network.get_encoder()(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        head = network.get_output_embeddings().weight
        targets = labels
        if self.sampled_vocabulary:
            common = torch.arange(min(COMMON_TOKENS, len(head)), device=labels.device)
            kept = torch.cat([common, input_ids.flatten(), labels[labels != IGNORED]]).unique()
            head, targets = head[kept], torch.where(labels == IGNORED, IGNORED, torch.searchsorted(kept, labels))
        lengths = (labels != IGNORED).sum(1)
        losses = torch.zeros(labels.shape, device=labels.device)
        for rows in (lengths <= 4, lengths > 4):
            if not rows.any():
                continue
            width = int(lengths[rows].max())
            states = network.get_decoder()(
                input_ids=network.prepare_decoder_input_ids_from_labels(labels[rows, :width]),
                encoder_hidden_states=memory[rows],
                encoder_attention_mask=attention_mask[rows],
                use_cache=False,
            ).last_hidden_state
            if getattr(config, "scale_decoder_outputs", False):
                states = states * config.d_model**-0.5
            logits = functional.linear(states, head).flatten(0, 1).float()
            each = functional.cross_entropy(logits, targets[rows, :width].flatten(), reduction="none")
            losses[rows, :width] = each.view(-1, width)
        return losses

    def save_pretrained(self, folder: Any, **options: Any) -> None:
        self.network.save_pretrained(folder, **options)


class Seq2SeqTask(WindowTask):
    def __init__(self, recipe: Recipe, writes: Literal["both", "label", "explanations"]) -> None:
        super().__init__(recipe)
        self.writes = writes
        self.prompting = Prompting()
        network = AutoModelForSeq2SeqLM.from_pretrained(self.base, dtype=torch.float32)
        self.labels = LabelTokens.of(self.tokenizer, network, self.prompting)
        self.model = _TokenLosses(self.adapt(network, "SEQ_2_SEQ_LM"), recipe.sampled_vocabulary)

    def source(self, text: str) -> str:
        return formats.source(text, self.prompting)

    def target(self, quotes: list[str]) -> list[int] | None:
        if self.writes == "explanations":
            text = formats.explanations(quotes)
        elif self.writes == "label" and quotes:
            text = self.prompting.positive
        else:
            text = formats.target(quotes, self.prompting)
        return self.tokenizer(text).input_ids[: self.recipe.max_output_tokens] if text else None

    def examples(self, post: LabelledPost) -> list[Example]:
        return [example for example in super().examples(post) if example.target]

    def loss(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        labels = self.pad([example.target for example in batch], IGNORED)
        weights = (labels != IGNORED).float()
        if self.writes != "explanations":
            weights[:, len(self.labels.lead) - 1] = self.recipe.label_weight
        losses: torch.Tensor = model(**self.inputs(batch), labels=labels)
        return (losses * weights).sum() / len(batch)

    def logits(self, batch: Sequence[Example]) -> torch.Tensor:
        inputs = self.inputs(batch)
        memory = self.model.network.get_encoder()(**inputs).last_hidden_state
        return label_logits(self.model.network, memory, inputs["attention_mask"], self.labels)[0]

    def validate(self, posts: Sequence[LabelledPost]) -> Validation:
        return Task.validate(self, posts) if self.writes == "explanations" else super().validate(posts)
