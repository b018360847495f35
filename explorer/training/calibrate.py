"""Choose, on dev, how logits become a score and evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression

from explorer.methods.decision import Floats, decide, pool
from explorer.methods.manifest import Calibration

THRESHOLDS = [round(float(value), 2) for value in np.arange(0.1, 0.85, 0.05)]
# One odd window among many should count for less than several that agree. On dev, 4 beats 1 for every family.
POOLED = 4


def f1(found: ArrayLike, wanted: ArrayLike, weights: ArrayLike = 1.0) -> float:
    a, b, w = np.asarray(found, dtype=float), np.asarray(wanted, dtype=float), np.asarray(weights, dtype=float)
    return float(2 * (a * b * w).sum() / max(((a + b) * w).sum(), 1e-9))


def fit_score(logits: Sequence[Floats], positive: Sequence[bool]) -> Calibration:
    """Platt scaling of each post's pooled logit. A dev set that cannot support it leaves the logits as they are."""
    if len(set(positive)) < 2:
        return Calibration()
    fitted = LogisticRegression(C=10).fit([[pool(row, POOLED)] for row in logits], positive)
    slope, intercept = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    if slope <= 1e-3:
        return Calibration()
    return Calibration(pooled=POOLED, slope=round(slope, 4), intercept=round(intercept, 4))


def calibrate(
    logits: Sequence[Floats], gold: Sequence[Sequence[bool]], words: Sequence[Sequence[int]], fit: bool = True
) -> tuple[Calibration, dict[str, float]]:
    """Each argument has a row a post and an entry a part. Return the calibration and the figures that it gives."""
    positive = [any(row) for row in gold]
    wanted, weights = np.concatenate(gold), np.concatenate(words)

    def evidence_f1(candidate: Calibration) -> float:
        found = [np.isin(np.arange(len(row)), decide(row, candidate)[1]) for row in logits]
        return f1(np.concatenate(found), wanted, weights)

    calibration = Calibration()
    if fit:
        scaled = fit_score(logits, positive)
        calibration = max((scaled.model_copy(update={"evidence": bar}) for bar in THRESHOLDS), key=evidence_f1)
    labels = [bool(decide(row, calibration)[1]) for row in logits]
    return calibration, {"positive_f1": f1(labels, positive), "evidence_f1": evidence_f1(calibration)}
