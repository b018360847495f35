"""Symptom Explorer marks depressive symptoms in a post and shows the writer's own words as evidence.

It is a research aid and never diagnoses. The names in `__all__` are the whole public Python interface.
"""

from explorer.core.errors import ExplorerError
from explorer.core.records import Prediction, Span
from explorer.core.versions import VERSION

__all__ = ["ExplorerError", "Prediction", "Span", "explain"]
__version__ = VERSION


def explain(text: str, method: str = "tagger", *, sensitivity: str = "balanced") -> Prediction:
    """Read one post with one method.

    An empty or overlong post, an unknown method and an unknown sensitivity raise `ExplorerError`.
    A method that cannot answer gives the label `no_answer` with a reason.
    """
    from explorer.methods.base import Run
    from explorer.methods.registry import get_method
    from explorer.workflows.batch import explain_post

    if not isinstance(text, str):
        raise ExplorerError(f"The post must be text, not {type(text).__name__}.")
    return explain_post(text, get_method(method), Run(sensitivity=sensitivity))
