"""The tagger: an encoder whose sentence vectors each get 22 logits, for evidence and the 21 symptoms."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel

from explorer.core.errors import InputError
from explorer.core.records import LabelledPost, Range
from explorer.core.symptoms import KEYS, RISK
from explorer.methods.decision import Floats
from explorer.methods.encoding import Window, WindowEncoder
from explorer.methods.hub import load_tokenizer, local_copy
from explorer.methods.manifest import Calibration, Recipe
from explorer.methods.tagger import tag
from explorer.training.calibrate import THRESHOLDS, calibrate, f1
from explorer.training.task import Example, Task, Validation, by_length, has_near_miss

# The head starts from nothing, so it learns at least this fast.
HEAD_RATE = 3e-3
MAX_JUNK_TOKENS = 8
ROUNDING_WINDOWS = 160
SYMPTOM_WEIGHT = 0.6
POSITIVE_WEIGHT = 2.0
# A window this short costs so little that no epoch leaves it out.
CHEAP_TOKENS = 32
# The threshold for suicidal thoughts is the lowest that keeps this precision on dev.
RISK_PRECISION = 0.72


class TaggerNetwork(torch.nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = torch.nn.Linear(encoder.config.hidden_size, 1 + len(KEYS))
        # Start at the base rates, so that the first steps go to learning the classes and not how rare they are.
        self.head.bias.data = torch.tensor([-1.4] + [-4.0] * len(KEYS))

    def forward(
        self, input_ids: torch.Tensor, pooling: torch.Tensor, attention_mask: torch.Tensor | None = None
    ) -> torch.Tensor:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        logits: torch.Tensor = self.head(pooling @ states)
        return logits


def load_encoder(recipe: Recipe) -> Any:
    """The base model, cut down to the recipe's layers."""
    encoder = AutoModel.from_pretrained(local_copy(recipe.base_model), dtype=torch.float32)
    if not hasattr(getattr(encoder, "encoder", None), "layer"):
        raise InputError(f"The tagger needs an encoder laid out like BERT or MPNet, and {recipe.base_model} is not.")
    encoder.pooler = None
    if recipe.layers:
        del encoder.encoder.layer[recipe.layers :]
    return encoder


def with_junk(window: Window, ids: Sequence[int]) -> Window:
    """Put a few of `ids` somewhere in one sentence. It draws from torch's generator, which a resumed run restores."""

    def draw(below: int) -> int:
        return int(torch.randint(below, ()))

    chosen = draw(len(window.tokens))
    start, end = window.tokens[chosen]
    at, junk = start + draw(end - start + 1), [ids[draw(len(ids))] for _ in range(1 + draw(MAX_JUNK_TOKENS))]
    tokens = [
        (first + len(junk) * (row > chosen), last + len(junk) * (row >= chosen))
        for row, (first, last) in enumerate(window.tokens)
    ]
    return Window([*window.ids[:at], *junk, *window.ids[at:]], window.sentences, tokens)


def sentence_labels(post: LabelledPost, sentence: Range) -> list[float]:
    """22 targets. Those for the symptoms are NaN, and unused, where evidence is marked without naming any."""
    start, end = sentence
    spans = [
        span
        for span in post.spans
        if min(end, span.end) - max(start, span.start) >= min(end - start, span.end - span.start) / 2
    ]
    named = {key for span in spans for key in span.symptoms}
    return [float(bool(spans)), *(np.nan if spans and not named else float(key in named) for key in KEYS)]


class TaggerTask(Task):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.model = TaggerNetwork(self.adapt(load_encoder(recipe), "FEATURE_EXTRACTION"))
        self.tokenizer = load_tokenizer(local_copy(recipe.base_model))
        self.ordinary_ids = sorted(set(range(len(self.tokenizer))) - set(self.tokenizer.all_special_ids))
        self.encode = WindowEncoder(self.tokenizer.backend_tokenizer, recipe.window)
        self.saw_symptoms = False

    def parameter_groups(self) -> list[dict[str, Any]]:
        body = [parameter for parameter in self.model.encoder.parameters() if parameter.requires_grad]
        head_rate = max(self.recipe.learning_rate, HEAD_RATE)
        return [{"params": body}, {"params": list(self.model.head.parameters()), "lr": head_rate}]

    def examples(self, post: LabelledPost) -> list[Example]:
        examples = []
        self.saw_symptoms |= any(span.symptoms for span in post.spans)
        for window in self.encode(post.text):
            labels = [sentence_labels(post, sentence) for sentence in window.sentences]
            telling = any(row[0] for row in labels) or any(has_near_miss(post, each) for each in window.sentences)
            examples.append(Example(window.ids, (window, labels), not telling and len(window.ids) > CHEAP_TOKENS))
        return examples

    def _logits(self, model: Any, batch: Sequence[Example]) -> list[torch.Tensor]:
        windows: list[Window] = [example.target[0] for example in batch]
        inputs = self.inputs(batch)
        pooling = torch.zeros(len(batch), max(len(w.tokens) for w in windows), inputs["input_ids"].shape[1])
        for row, window in enumerate(windows):
            pooling[row, : len(window.tokens), : len(window.ids)] = torch.from_numpy(window.pooling())
        logits = model(**inputs, pooling=pooling.to(inputs["input_ids"].device))
        return [logits[row, : len(window.tokens)].float() for row, window in enumerate(windows)]

    def _disturbed(self, example: Example) -> Example:
        if torch.rand(()) >= self.recipe.noise:
            return example
        window = with_junk(example.target[0], self.ordinary_ids)
        return Example(window.ids, (window, example.target[1]))

    def loss(self, model: Any, batch: Sequence[Example]) -> torch.Tensor:
        logits = torch.cat(self._logits(model, [self._disturbed(example) for example in batch]))
        labels = torch.tensor([row for example in batch for row in example.target[1]], device=logits.device)
        weights = (~labels.isnan()).float()
        weights[:, 1:] *= SYMPTOM_WEIGHT * torch.where(labels[:, 1:] == 1, POSITIVE_WEIGHT, 1.0)
        total = functional.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), weights, reduction="sum")
        # A fixed divisor, so that a sentence counts the same in a short post as in a long one.
        return total / (10 * self.recipe.batch_size)

    def post_logits(self, posts: Sequence[LabelledPost]) -> list[Floats]:
        """For each post, a row of 22 logits a sentence."""
        grouped = [self.examples(post) for post in posts]
        flat = [example for row in grouped for example in row]
        found: dict[int, Floats] = {}
        for batch in by_length(flat):
            for at, logits in zip(batch, self._logits(self.model, [flat[at] for at in batch]), strict=True):
                found[id(flat[at])] = logits.cpu().numpy()
        return [np.concatenate([found[id(example)] for example in row]) for row in grouped]

    def validate(self, posts: Sequence[LabelledPost]) -> Validation:
        posts = [post for post in posts if self.encode(post.text)]
        logits = self.post_logits(posts)
        sentences = [[each for window in self.encode(post.text) for each in window.sentences] for post in posts]
        rows = list(zip(posts, sentences, strict=True))
        calibration, figures = calibrate(
            [row[:, 0] for row in logits],
            [[bool(sentence_labels(post, each)[0]) for each in row] for post, row in rows],
            [[len(post.text[start:end].split()) for start, end in row] for post, row in rows],
        )
        wanted = np.array([[any(key in span.symptoms for span in post.spans) for key in KEYS] for post in posts])
        # Data that names no symptom gives a tagger that names none.
        calibration = calibration.model_copy(update={"names_symptoms": self.saw_symptoms})
        if wanted.any():
            calibration = _symptom_thresholds(calibration, logits, wanted)
            figures["symptom_f1"] = f1(_named(logits, calibration), wanted)
        return Validation(sum(figures.values()), figures, calibration)

    def export(self, folder: Path, dev: Sequence[LabelledPost]) -> dict[str, float]:
        from explorer.training.onnx_export import check_tagger, write_tagger

        posts = [post for post in dev if self.encode(post.text)][:100]
        with torch.no_grad():
            expected = self.post_logits(posts)
        self.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        if self.recipe.lora_rank:
            self.model.encoder = self.model.encoder.merge_and_unload()
        # Given enough posts, the weights are rounded on other ones than they are checked on.
        windows = [window.ids for post in dev for window in self.encode(post.text)][-ROUNDING_WINDOWS:]
        write_tagger(self.model, self.recipe, folder, windows)
        return check_tagger(folder, self.recipe, [post.text for post in posts], expected)


def _named(logits: Sequence[Floats], calibration: Calibration) -> Any:
    """A row a post: whether each symptom is named in it."""
    answers = (tag([((at, at + 1), row) for at, row in enumerate(rows)], calibration, "balanced") for rows in logits)
    named = [{key for span in answer.spans for key in span.symptoms} for answer in answers]
    return np.array([[key in keys for key in KEYS] for keys in named])


def _symptom_thresholds(calibration: Calibration, logits: Sequence[Floats], wanted: Any) -> Calibration:
    candidates = (calibration.model_copy(update={"symptom": bar}) for bar in THRESHOLDS)
    calibration = max(candidates, key=lambda candidate: f1(_named(logits, candidate), wanted))
    column = KEYS.index(RISK)
    for bar in (bar for bar in THRESHOLDS if bar < calibration.symptom):
        candidate = calibration.model_copy(update={"risk": bar})
        found = _named(logits, candidate)[:, column]
        if (found & wanted[:, column]).sum() >= RISK_PRECISION * max(found.sum(), 1):
            return candidate
    return calibration.model_copy(update={"risk": calibration.symptom})
