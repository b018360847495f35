"""What the tabs share: the visitors, downloads, method pickers, and wiring that keeps errors free of post text."""

import html
import inspect
import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError, describe
from explorer.methods.base import Run
from explorer.methods.registry import DEFAULT, all_methods, get_method
from explorer.ui.privacy import Downloads
from explorer.ui.render import render, ui_asset
from explorer.ui.visitors import Visitors
from explorer.workflows.catalogue import shipped_figures

_SAVE = """(address) => {
    if (!address) return;
    const link = Object.assign(document.createElement("a"), {href: address, download: ""});
    link.click();
}"""


@contextmanager
def worded() -> Iterator[None]:
    """Show any error as a message. A library's message could quote a post, so the log gets only where it arose."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, ExplorerError):
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("Unexpected %s:\n%s", type(error).__name__, where)
        raise gr.Error(html.escape(describe(error), quote=False), duration=20, print_exception=False) from None


def _guarded(handler: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(handler)
    def streaming(*args: Any) -> Iterator[Any]:
        with worded():
            yield from handler(*args)

    @wraps(handler)
    def plain(*args: Any) -> Any:
        with worded():
            return handler(*args)

    guarded = streaming if inspect.isgeneratorfunction(handler) else plain
    # Gradio finds the request among the annotations, which a partial does not carry.
    guarded.__annotations__ = getattr(getattr(handler, "func", handler), "__annotations__", {})
    return guarded


def on(
    triggers: Sequence[Any], handler: Callable[..., Any], inputs: Any = None, outputs: Any = None, **options: Any
) -> Any:
    """Wire a handler for the page alone. Only `/explain` is public."""
    options = {"api_visibility": "private", "show_progress": "hidden", **options}
    if len(triggers) == 1:
        return triggers[0](_guarded(handler), inputs, outputs, **options)
    return gr.on(list(triggers), _guarded(handler), inputs, outputs, **options)


def panel(value: str = "", **options: Any) -> gr.HTML:
    """HTML whose `data-action` buttons raise its click event."""
    return gr.HTML(value, apply_default_css=False, js_on_load=ui_asset("panel.js"), **options)


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    value: str
    form: dict[str, str]

    @classmethod
    def of(cls, event: gr.EventData) -> "Action":
        return cls(str(event.action), str(event.value), dict(event.form))


class Page:
    def __init__(self, hosted: bool) -> None:
        self.hosted = hosted
        self.visitors = Visitors(hosted)
        self.downloads = Downloads()
        self.pickers: list[gr.CheckboxGroup] = []
        self.setup_lines: list[gr.HTML] = []
        # A handler starts a download by returning `downloads.offer(...)` to this.
        self.download = gr.Textbox(visible="hidden", show_label=False, container=False)
        self.download.change(None, self.download, js=_SAVE, api_visibility="private")

    def method_picker(self, *also_ticked: str) -> gr.CheckboxGroup:
        choices = method_choices(Run(hosted=self.hosted))
        ticked = [key for _, key in choices if key in (DEFAULT, *also_ticked)]
        self.pickers.append(gr.CheckboxGroup(choices, value=ticked, label="Methods", min_width=280))
        return self.pickers[-1]

    def setup_line(self) -> None:
        self.setup_lines.append(panel(setup_line(Run(hosted=self.hosted))))


def method_choices(run: Run) -> list[tuple[str, str]]:
    ready = ((method, method.destination(run)) for method in all_methods() if not method.needs(run))
    return [(method.name + (f" (sends posts to {host})" if host else ""), method.key) for method, host in ready]


def setup_line(run: Run) -> str:
    return render("setup_line", waiting=sum(bool(method.needs(run)) for method in all_methods()))


def sensitivity_picker() -> gr.Radio:
    """Each choice states its cost, from the shipped test figures."""
    choices = []
    for label, value, setting in (("Balanced", "balanced", "test"), ("Miss less", "miss-less", "test, miss-less")):
        figures = shipped_figures(get_method(DEFAULT), setting)
        cost = figures and f": misses {1 - figures['recall']:.0%}; {1 - figures['precision']:.0%} of finds are wrong"
        choices.append((label + (cost or ""), value))
    return gr.Radio(choices, value="balanced", label="Sensitivity", min_width=280)
