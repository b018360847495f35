"""The sentence tagger, served in int8 by ONNX Runtime. It does not import torch."""

import gzip
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from explorer.core.hardware import cores
from explorer.core.records import Range, Span
from explorer.methods.base import Answer, Answerer, Method, Run, no_answer
from explorer.methods.cache import MODELS
from explorer.methods.decision import RISK_INDEX, Floats, decide, eagerness, name_symptoms, sigmoid
from explorer.methods.encoding import Window, WindowEncoder
from explorer.methods.manifest import Calibration
from explorer.methods.weights import check_weights

MODEL_FILE = "model.onnx"
PACKED_MODEL_FILE = "model.onnx.gz"


class OnnxTagger:
    """Runs one window a call. Dynamic int8 takes its scale from the whole input, so in a padded batch a post's
    answer would depend on its neighbours. Cores are used by running windows side by side instead."""

    def __init__(self, folder: Path, window: int) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        packed = folder / PACKED_MODEL_FILE
        model = gzip.decompress(packed.read_bytes()) if packed.is_file() else (folder / MODEL_FILE).read_bytes()
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.encode = WindowEncoder(Tokenizer.from_file(str(folder / "tokenizer.json")), window)
        self.nbytes = 3 * len(model)

    def _run(self, window: Window) -> Floats:
        feed = {"input_ids": np.array([window.ids], dtype=np.int64), "pooling": window.pooling()[None]}
        logits: Floats = self.session.run(None, feed)[0][0]
        return logits

    def read(self, texts: Sequence[str]) -> list[list[tuple[Range, Floats]]]:
        """For each text, its sentences with their 22 logits."""
        grouped = [self.encode(text) for text in texts]
        flat = [window for windows in grouped for window in windows]
        with ThreadPoolExecutor(cores()) as pool:
            logits = iter(list(pool.map(self._run, flat) if len(flat) > 1 else map(self._run, flat)))
        return [
            [pair for window in windows for pair in zip(window.sentences, next(logits), strict=True)]
            for windows in grouped
        ]


def tag(rows: Sequence[tuple[Range, Floats]], calibration: Calibration, sensitivity: str) -> Answer:
    sentences: dict[Range, Floats] = {}
    for place, row in rows:
        sentences[place] = np.maximum(row, sentences.get(place, row))
    if not sentences:
        return no_answer("The post has no words to read. Links are not opened.")
    logits = np.stack(list(sentences.values()))
    if calibration.names_symptoms:
        # Suicidal thoughts are evidence, so a post is never negative only because the two outputs disagree.
        logits[:, 0] = np.maximum(logits[:, 0], logits[:, 1 + RISK_INDEX])
    score, evidence = decide(logits[:, 0], calibration, sensitivity)
    if evidence and calibration.names_symptoms:
        # Suicidal thoughts have their own, lower bar, which also lets in a sentence that is weak as evidence.
        risky = sigmoid(logits[:, 1 + RISK_INDEX]) >= calibration.risk * eagerness(sensitivity)
        evidence = sorted({*evidence, *map(int, np.flatnonzero(risky))})
    places = list(sentences)
    spans = [
        Span(
            *places[at],
            name_symptoms(logits[at, 1:], calibration, sensitivity),
            round(float(sigmoid(logits[at, 0])), 4),
        )
        for at in evidence
    ]
    return Answer(
        "positive" if spans else "negative",
        score,
        spans,
        details={"sensitivity": sensitivity, "names_symptoms": calibration.names_symptoms},
    )


class Tagger(Method):
    chunk_size = 32

    def _load(self) -> OnnxTagger:
        check_weights(self.folder, self.manifest)
        return OnnxTagger(self.folder, self.trained.recipe.window)

    @contextmanager
    def open(self, run: Run) -> Iterator[Answerer]:
        with MODELS.use((self.folder, self.trained.weights_sha256), self.name, self._load) as model:
            yield lambda texts: [tag(rows, self.trained.calibration, run.sensitivity) for rows in model.read(texts)]
