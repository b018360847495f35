"""From the logits of a post's parts (sentences or windows) to its score and its evidence."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.core.symptoms import KEYS, RISK
from explorer.methods.manifest import Calibration

Floats = NDArray[np.floating]

# The score from which a post is positive.
SENSITIVITIES = {"balanced": 0.5, "miss-less": 0.2}
MAX_SYMPTOMS = 3
RISK_INDEX = KEYS.index(RISK)


def sigmoid(logits: ArrayLike) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * np.asarray(logits, dtype=np.float64))
    return result


def pool(logits: Floats, count: int) -> float:
    """The log of the mean odds of the strongest parts. However long a post is, this is at most `log(count)` under its
    highest logit."""
    strongest = np.sort(logits)[-count:]
    return float(np.logaddexp.reduce(strongest) - np.log(len(strongest)))


def decide(logits: Floats, calibration: Calibration, sensitivity: str = "balanced") -> tuple[float, list[int]]:
    """Return the post's score and the parts that are evidence. A positive post has at least its best part."""
    if not len(logits):
        return 0.0, []
    score = float(sigmoid(calibration.slope * pool(logits, calibration.pooled) + calibration.intercept))
    if score < SENSITIVITIES[sensitivity]:
        return score, []
    bar = calibration.evidence * eagerness(sensitivity)
    return score, [int(at) for at in np.flatnonzero((sigmoid(logits) >= bar) | (logits == logits.max()))]


def eagerness(sensitivity: str) -> float:
    """What the thresholds for evidence and for suicidal thoughts are multiplied by."""
    return SENSITIVITIES[sensitivity] / SENSITIVITIES["balanced"]


def name_symptoms(logits: Floats, calibration: Calibration, sensitivity: str = "balanced") -> tuple[str, ...]:
    """Name an evidence sentence's symptoms from its 21 logits: the likeliest, and any other over its threshold."""
    if not calibration.names_symptoms:
        return ()
    chances = sigmoid(logits)
    ranked = np.argsort(-chances)[:MAX_SYMPTOMS]
    named = [KEYS[at] for at in ranked if at == ranked[0] or chances[at] >= calibration.symptom]
    if RISK in named or chances[RISK_INDEX] >= calibration.risk * eagerness(sensitivity):
        named = [RISK, *(key for key in named if key != RISK)]
    return tuple(named[:MAX_SYMPTOMS])
