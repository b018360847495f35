"""The study's measures and those that it lacks, from per-post counts, so that resampling posts is cheap."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.records import LabelledPost, Prediction, Span
from explorer.core.symptoms import KEYS, RISK

RESAMPLES = 2000
CALIBRATION_BINS = 10

# Each figure is (factor, numerator, denominators) over the sums of the per-post counts.
RATIOS: dict[str, tuple[int, str, tuple[str, ...]]] = {
    "micro_f1": (1, "right", ("posts",)),
    "precision": (1, "hit", ("found",)),
    "recall": (1, "hit", ("wanted",)),
    "positive_f1": (2, "hit", ("found", "wanted")),
    "span_f1": (2, "word_hit", ("word_found", "word_wanted")),
    "token_f1": (1, "token_f1", ("explained",)),
    "rouge_l": (1, "rouge_l", ("explained",)),
    "symptom_micro_f1": (2, "symptom_hit", ("symptom_found", "symptom_wanted")),
    "suicidal_recall": (1, "risk_hit", ("risk_wanted",)),
    "suicidal_precision": (1, "risk_hit", ("risk_found",)),
    "hallucination_rate": (1, "unmatched", ("quotes",)),
    "no_answer": (1, "no_answer", ("posts",)),
}
EXPLANATION_FIGURES = ("span_f1", "token_f1", "rouge_l", "bleu")
SYMPTOM_FIGURES = ("symptom_micro_f1", "suicidal_recall", "suicidal_precision")

Pair = tuple[LabelledPost, Prediction]


def touched_words(text: str, spans: Sequence[Span]) -> set[int]:
    """The positions of the words that the spans touch."""
    return {word.start() for word in re.finditer(r"\S+", text) if any(span.overlaps(*word.span()) for span in spans)}


def _symptoms(spans: Sequence[Span]) -> set[str]:
    return {key for span in spans for key in span.symptoms}


def _explanation(prediction: Prediction) -> str:
    return " ".join([*prediction.quotes, *prediction.unmatched])


@cache
def _rouge() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(["rougeL"], use_stemmer=False)


def _has_evidence(gold: LabelledPost) -> bool:
    """Whether the gold post says where its evidence is, or that there is none."""
    return not gold.extra.get("sentence_only") and (bool(gold.spans) or not gold.positive)


def _counts(gold: LabelledPost, prediction: Prediction) -> dict[str, float]:
    found = prediction.label == "positive"
    counts: dict[str, float] = {
        "posts": 1,
        "right": prediction.label == ("positive" if gold.positive else "negative"),
        "hit": found and gold.positive,
        "found": found,
        "wanted": gold.positive,
        "no_answer": prediction.label == "no_answer",
        "unmatched": len(prediction.unmatched),
        "quotes": len(prediction.unmatched) + len(prediction.spans),
    }
    named, true = _symptoms(prediction.spans), _symptoms(gold.spans)
    counts |= {"symptom_hit": len(named & true), "symptom_found": len(named), "symptom_wanted": len(true)}
    counts |= {"risk_hit": RISK in named & true, "risk_found": RISK in named, "risk_wanted": RISK in true}
    if _has_evidence(gold):
        lit, marked = touched_words(gold.text, prediction.spans), touched_words(gold.text, gold.spans)
        counts |= {"word_hit": len(lit & marked), "word_found": len(lit), "word_wanted": len(marked)}
        if counts["hit"]:
            counts["explained"] = 1
            counts["token_f1"] = 2 * len(lit & marked) / max(len(lit) + len(marked), 1)
            counts["rouge_l"] = _rouge().score(" ".join(gold.quotes), _explanation(prediction))["rougeL"].fmeasure
    return counts


class Scores:
    """One method's predictions against gold. `no_answer` counts as wrong."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        rows = [_counts(*pair) for pair in pairs]
        names = {name for _, top, bottom in RATIOS.values() for name in (top, *bottom)}
        self.counts = {name: np.array([row.get(name, 0) for row in rows], dtype=float) for name in names}
        self.not_applicable: set[str] = set()
        if not self.counts["word_wanted"].any():
            self.not_applicable |= set(EXPLANATION_FIGURES)
        if not (self.counts["symptom_wanted"].any() and self.counts["symptom_found"].any()):
            self.not_applicable |= set(SYMPTOM_FIGURES)

    def ratio(self, name: str, weights: NDArray[Any]) -> Any:
        factor, top, bottom = RATIOS[name]
        denominator = weights @ sum(self.counts[each] for each in bottom)
        return factor * (weights @ self.counts[top]) / np.maximum(denominator, 1e-12)

    def resampled(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Each figure over resamples of the posts. The seed is fixed, so two methods get the same resamples."""
        size, generator = len(self.pairs), np.random.default_rng(0)
        blocks = []
        for _ in range(RESAMPLES // 100):
            weights = generator.multinomial(size, np.full(size, 1 / size), 100).astype(float)
            blocks.append([self.ratio(name, weights) for name in names])
        return dict(zip(names, np.concatenate(blocks, axis=1), strict=True))

    @property
    def applicable(self) -> list[str]:
        return [name for name in RATIOS if name not in self.not_applicable]

    def summary(self) -> dict[str, Any]:
        """Every figure on a 0-1 scale, None where it does not apply, with 95% bootstrap intervals."""
        whole = np.ones(len(self.pairs))
        figures = {name: float(self.ratio(name, whole)) for name in RATIOS} | {"bleu": self._bleu()}
        samples = self.resampled(self.applicable)
        return {
            "posts": len(self.pairs),
            "true_positives": int(self.counts["hit"].sum()),
            **{name: None if name in self.not_applicable else round(value, 6) for name, value in figures.items()},
            "intervals": {name: _interval(values) for name, values in samples.items()},
            "confusion": self._confusion(),
            "symptoms": {} if "symptom_micro_f1" in self.not_applicable else self._by_symptom(),
            **self._calibration(),
            **self._checks(),
            **self._cues(),
        }

    def _bleu(self) -> float:
        from sacrebleu.metrics.bleu import BLEU

        pairs = [pair for pair, explained in zip(self.pairs, self.counts["explained"], strict=True) if explained]
        if not pairs:
            return 0.0
        references = [" ".join(gold.quotes) for gold, _ in pairs]
        bleu = BLEU(tokenize="13a", smooth_method="exp", force=True)
        return min(
            1.0, bleu.corpus_score([_explanation(prediction) for _, prediction in pairs], [references]).score / 100
        )

    def _confusion(self) -> dict[str, dict[str, int]]:
        cells = Counter(("positive" if gold.positive else "negative", got.label) for gold, got in self.pairs)
        return {
            gold: {got: cells[gold, got] for got in ("positive", "negative", "no_answer")}
            for gold in ("positive", "negative")
        }

    def _by_symptom(self) -> dict[str, dict[str, float | None]]:
        sets = [(_symptoms(gold.spans), _symptoms(got.spans)) for gold, got in self.pairs]
        table: dict[str, dict[str, float | None]] = {}
        for key in KEYS:
            wanted, found = sum(key in true for true, _ in sets), sum(key in named for _, named in sets)
            hit = sum(key in true & named for true, named in sets)
            table[key] = {
                "count": wanted,
                "found": found,
                "precision": round(hit / found, 4) if found else None,
                "recall": round(hit / wanted, 4) if wanted else None,
                "f1": round(2 * hit / (found + wanted), 4) if wanted else None,
            }
        return table

    def _calibration(self) -> dict[str, Any]:
        bins: dict[int, list[tuple[float, bool]]] = defaultdict(list)
        for gold, got in self.pairs:
            if got.score is not None and "cues" not in gold.extra:
                bins[min(int(got.score * CALIBRATION_BINS), CALIBRATION_BINS - 1)].append((got.score, gold.positive))
        means = [(len(bins[at]), *np.mean(bins[at], axis=0).tolist()) for at in sorted(bins)]
        error = sum(size * abs(score - share) for size, score, share in means) / max(sum(m[0] for m in means), 1)
        return {
            "calibration_error": round(error, 4) if means else None,
            "reliability": [{"posts": n, "score": round(a, 4), "positive": round(b, 4)} for n, a, b in means],
        }

    def _checks(self) -> dict[str, Any]:
        """For behaviour checks: the share right by kind. A `risk` case must also name the symptom."""
        kinds: dict[str, list[bool]] = defaultdict(list)
        for (gold, got), right in zip(self.pairs, self.counts["right"], strict=True):
            if kind := gold.extra.get("kind"):
                passed = bool(right) and (kind != "risk" or gold.extra.get("symptom") in _symptoms(got.spans))
                kinds["all"].append(passed)
                kinds[str(kind)].append(passed)
        shares = {kind: {"count": len(rows), "right": round(sum(rows) / len(rows), 4)} for kind, rows in kinds.items()}
        return {"checks": shares} if kinds else {}

    def _cues(self) -> dict[str, float]:
        """For posts with marked cues: how often a highlight touches one, and how much is highlighted to get there."""
        pairs = [(gold, touched_words(gold.text, got.spans)) for gold, got in self.pairs if "cues" in gold.extra]
        if not pairs:
            return {}
        touched = sum(
            bool(lit & touched_words(g.text, [Span.from_record(c) for c in g.extra["cues"]])) for g, lit in pairs
        )
        highlighted = sum(len(lit) for _, lit in pairs) / sum(len(gold.text.split()) for gold, _ in pairs)
        return {"cue_recall": round(touched / len(pairs), 4), "highlighted": round(highlighted, 4)}


def _interval(values: NDArray[Any]) -> list[float]:
    return [round(float(edge), 4) for edge in np.percentile(values, [2.5, 97.5])]


def compare(one: Scores, other: Scores) -> dict[str, dict[str, Any]]:
    """A paired bootstrap of the first method's figures minus the second's, with a two-sided p-value."""
    names = [name for name in ("micro_f1", "positive_f1", "span_f1") if name in one.applicable]
    first, second, whole = one.resampled(names), other.resampled(names), np.ones(len(one.pairs))
    result: dict[str, dict[str, Any]] = {}
    for name in names:
        gaps = first[name] - second[name]
        tail = min((gaps <= 0).sum(), (gaps >= 0).sum())
        result[name] = {
            "difference": round(float(one.ratio(name, whole) - other.ratio(name, whole)), 4),
            "interval": _interval(gaps),
            "p": round(min(1.0, 2 * (int(tail) + 1) / (RESAMPLES + 1)), 4),
        }
    return result
