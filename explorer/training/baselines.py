"""The two baselines that stand in every table."""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.core.normalise import canonical
from explorer.core.records import LabelledPost, Prediction, Span
from explorer.core.sentences import split_sentences
from explorer.methods.decision import Floats, decide

Predictor = Callable[[Sequence[LabelledPost]], list[Prediction]]


def always_negative(train: Sequence[LabelledPost], dev: Sequence[LabelledPost]) -> Predictor:
    return lambda posts: [Prediction(post.id, post.text, "always-negative", "none", "negative") for post in posts]


def bag_of_words(train: Sequence[LabelledPost], dev: Sequence[LabelledPost]) -> Predictor:
    """TF-IDF of words and word pairs with logistic regression, a sentence at a time, calibrated on dev."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    from explorer.training.calibrate import calibrate

    def sentences(post: LabelledPost) -> list[str]:
        return [canonical(post.text[start:end]) for start, end in split_sentences(post.text)]

    def gold(post: LabelledPost) -> list[bool]:
        return [any(span.overlaps(*place) for span in post.spans) for place in split_sentences(post.text)]

    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"[\w']+"),
        LogisticRegression(C=10, class_weight="balanced", solver="liblinear", random_state=0),
    ).fit([each for post in train for each in sentences(post)], [each for post in train for each in gold(post)])

    def logits(posts: Sequence[LabelledPost]) -> list[Floats]:
        rows = [sentences(post) for post in posts]
        flat = model.decision_function([each for row in rows for each in row])
        return np.split(flat, np.cumsum([len(row) for row in rows])[:-1])

    words = [[len(each.split()) for each in sentences(post)] for post in dev]
    calibration, _ = calibrate(logits(dev), [gold(post) for post in dev], words)

    def answer(post: LabelledPost, row: Floats) -> Prediction:
        score, evidence = decide(row, calibration)
        places = split_sentences(post.text)
        spans = tuple(Span(*places[at]) for at in evidence)
        return Prediction(post.id, post.text, "tf-idf", "tf-idf", "positive" if spans else "negative", score, spans)

    return lambda posts: [answer(post, row) for post, row in zip(posts, logits(posts), strict=True)]


BASELINES = {"always-negative": ("Always negative", always_negative), "tf-idf": ("TF-IDF baseline", bag_of_words)}
