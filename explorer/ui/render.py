"""HTML from templates. Everything that a user or a model wrote is escaped here. It does not import gradio."""

from datetime import date
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from explorer.core.pieces import pieces
from explorer.core.settings import Settings, bundled
from explorer.core.symptoms import RISK, SYMPTOMS
from explorer.methods.registry import all_methods

VERDICTS = {"positive": "Symptom markers found", "negative": "No symptom markers found", "no_answer": "No answer"}
RESEARCH_ONLY = "For research. Not validated for clinical decisions, and never a diagnosis."


def _day(moment: date | None) -> str:
    return f"{moment.day} {moment:%b %Y}" if moment else "No date"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def _chance(score: float) -> str:
    """A model is never certain, so a score is not rounded to 0% or 100%."""
    return "over 99%" if score > 0.99 else "under 1%" if score < 0.01 else f"{score:.0%}"


@cache
def _names() -> dict[str, str]:
    return {method.key: method.name for method in all_methods()}


def method_name(key: str) -> str:
    return _names().get(key, key)


_TEMPLATES = Environment(
    loader=PackageLoader("explorer.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"day": _day, "count_of": _count, "percent": _percent, "chance": _chance, "method": method_name}
_TEMPLATES.globals |= {
    "pieces": pieces,
    "SYMPTOMS": SYMPTOMS,
    "RISK": RISK,
    "VERDICTS": VERDICTS,
    "RESEARCH_ONLY": RESEARCH_ONLY,
    "help_line": lambda: Settings.from_environment().help_line,
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def notice(message: str, kind: str = "info") -> str:
    """`kind` is info, error or empty."""
    return render("notice", message=message, kind=kind)


def ui_asset(name: str) -> str:
    return (bundled("assets") / "ui" / name).read_text(encoding="utf-8")
