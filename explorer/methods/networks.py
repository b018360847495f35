"""The study's fine-tuned networks, loaded in torch: a text-to-text writer and an encoder classifier."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from explorer.core.errors import MethodError
from explorer.core.normalise import plain_quotes
from explorer.core.records import Range
from explorer.methods import formats
from explorer.methods.base import Run
from explorer.methods.decoding import CopyProposer, Writing, decode
from explorer.methods.hub import has_tokenizer, load_tokenizer, local_copy
from explorer.methods.label_tokens import LabelTokens, label_logits
from explorer.methods.libraries import LOADING, quiet
from explorer.methods.manifest import Manifest
from explorer.methods.packing import pack
from explorer.methods.weights import check_weights
from explorer.methods.windows import fitting_windows

BATCH_TOKENS = 1024


def checkpoint_folders(manifest: Manifest, folder: Path, run: Run) -> tuple[Path, Path | None, Path]:
    """The folders of the full weights, of the adapter if there is one, and of the tokenizer."""

    def fetch(name: str) -> Path:
        return local_copy(name, not run.hosted, run.progress)

    if manifest.prompting.source:
        folder = fetch(manifest.prompting.source)
    else:
        check_weights(folder, manifest)
    adapter = folder if (folder / "adapter_config.json").is_file() else None
    base = fetch(manifest.base_model) if adapter else folder
    if named := manifest.prompting.tokenizer:
        return base, adapter, fetch(named)
    return base, adapter, folder if has_tokenizer(folder) or not manifest.prompting.source else base


class Network:
    """A checkpoint with its adapter merged in. Without `packed`, its model is stock transformers."""

    loader: Any

    def __init__(self, manifest: Manifest, folder: Path, run: Run, packed: bool = True) -> None:
        if not manifest.trained:
            raise MethodError(f"{manifest.name} is not trained yet.")
        self.recipe, self.prompting = manifest.trained.recipe, manifest.prompting
        base, adapter, vocabulary = checkpoint_folders(manifest, folder, run)
        quiet()
        with LOADING:
            self.tokenizer = load_tokenizer(vocabulary, manifest.trained.vocabulary_size)
            model = self.loader.from_pretrained(base, dtype=torch.float32)
            if adapter:
                from peft import PeftModel

                # Flan-T5's config says that they are tied, and its weights are not.
                warnings.filterwarnings("ignore", "Input and output embeddings are no longer tied")
                model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
        self.model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval().requires_grad_(False)
        self.nbytes = int(self.model.get_memory_footprint())
        if packed:
            pack(self.model)

    def source(self, text: str) -> str:
        return plain_quotes(text)

    def encode(self, text: str) -> list[int]:
        """`</s>` in a post is text, not the end of the input."""
        return list(self.tokenizer(self.source(text), split_special_tokens=True).input_ids)

    def windows(self, text: str, within: Range | None = None) -> list[tuple[Range, list[int]]]:
        offset, stop = within or (0, len(text))
        windows = fitting_windows(text[offset:stop], self.recipe.window, self.recipe.max_input_tokens, self.encode)
        return [((offset + start, offset + end), ids) for (start, end), ids in windows]

    def batches(self, rows: Sequence[list[int]]) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
        """Positions, padded ids and mask, in batches of similar length."""
        order = sorted(range(len(rows)), key=lambda at: -len(rows[at]))
        while order:
            size = max(1, BATCH_TOKENS // len(rows[order[0]]))
            batch, order = order[:size], order[size:]
            tensors = [torch.tensor(rows[at], device=self.model.device) for at in batch]
            ids = pad_sequence(tensors, batch_first=True, padding_value=self.tokenizer.pad_token_id)
            yield batch, ids, pad_sequence([torch.ones_like(row) for row in tensors], batch_first=True)


class Classifier(Network):
    loader = transformers.AutoModelForSequenceClassification

    def judge(self, rows: Sequence[list[int]]) -> list[tuple[float | None, Any]]:
        """Each row's log odds of positive."""
        names = {name.lower(): int(index) for index, name in self.model.config.id2label.items()}
        positive = names.get(self.prompting.positive.lower(), 1)
        found: dict[int, float] = {}
        for batch, ids, mask in self.batches(rows):
            logits = self.model(input_ids=ids, attention_mask=mask).logits
            others = logits[:, [at for at in range(logits.shape[1]) if at != positive]]
            odds = logits[:, positive] - others.logsumexp(1) if others.numel() else logits[:, 0]
            found.update(zip(batch, odds.tolist(), strict=True))
        return [(found[at], None) for at in range(len(rows))]


class Writer(Network):
    loader = transformers.AutoModelForSeq2SeqLM

    def __init__(self, manifest: Manifest, folder: Path, run: Run, packed: bool = True) -> None:
        super().__init__(manifest, folder, run, packed)
        self.labels = LabelTokens.of(self.tokenizer, self.model, self.prompting)
        openings = (f"{self.prompting.positive} {formats.MARKER}", f" {formats.MARKER}", formats.MARKER)
        self.openings = [self.tokenizer(text, add_special_tokens=False).input_ids for text in openings]
        vocabulary = self.tokenizer.get_vocab()
        self.stops = {token for piece, token in vocabulary.items() if piece.endswith((".", "!", "?"))}

    def source(self, text: str) -> str:
        return formats.source(text, self.prompting)

    def judge(self, rows: Sequence[list[int]]) -> list[tuple[float | None, Any]]:
        """Each row's log odds of positive (None if the model would write no label), and its encoding."""
        found: dict[int, tuple[float | None, Any]] = {}
        for batch, ids, mask in self.batches(rows):
            memory = self.model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
            odds, is_label = label_logits(self.model, memory, mask, self.labels)
            for row, at in enumerate(batch):
                found[at] = float(odds[row]) if is_label[row] else None, memory[row, : len(rows[at])]
        return [found[at] for at in range(len(rows))]

    def write(self, rows: Sequence[list[int]], encodings: Sequence[Any] = ()) -> list[str | None]:
        """Each row's greedy output, or None if it was cut off. Rows that come with their `encodings` from `judge`
        were found positive, and continue from that label."""
        lead = [*self.labels.lead, self.labels.positive] if encodings else self.labels.lead
        writings = [
            Writing(
                list(lead),
                CopyProposer(ids[:-1], self.openings, self.stops.__contains__),
                min(self.recipe.max_output_tokens, 2 * len(ids) + 16),
            )
            for ids in rows
        ]
        for batch, ids, mask in self.batches(rows):
            if encodings:
                memory = pad_sequence([encodings[at] for at in batch], batch_first=True)
            else:
                memory = self.model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
            decode(self.model, memory, mask, [writings[at] for at in batch])
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return [self.tokenizer.decode(each.tokens, **options) if each.ended else None for each in writings]
