"""The Methods tab: what each method is and needs, and a visitor's own servers and keys."""

from typing import Any

import gradio as gr

from explorer.core.errors import ExplorerError, InputError
from explorer.methods.base import Run, Server
from explorer.methods.chat.method import ChatMethod
from explorer.methods.registry import all_methods, get_method, survey
from explorer.training.card import model_card
from explorer.ui.page import Page, method_choices, on, panel, setup_line
from explorer.ui.render import notice, render
from explorer.ui.visitors import Visitor
from explorer.workflows.catalogue import listing, shipped_figures, size_note


def catalogue(run: Run) -> str:
    methods, problems = survey()
    entries = [
        {
            "method": method,
            "listing": listing(method, run),
            "size": size_note(method, run),
            "figures": shipped_figures(method),
            "card": model_card(method.manifest),
        }
        for method in methods
    ]
    return render("methods", entries=entries, problems=problems, hosted=run.hosted)


def _chat_method(key: str) -> ChatMethod:
    method = get_method(key)
    if not isinstance(method, ChatMethod):
        raise InputError("Only a chat method has a server.")
    return method


class MethodsTab:
    def __init__(self, page: Page) -> None:
        self.page = page
        run = Run(hosted=page.hosted)
        chats = [
            (m.name, m.key)
            for m in all_methods()
            if isinstance(m, ChatMethod) and (m.destination(run) or not page.hosted)
        ]
        with gr.Accordion("Set up a chat method", open=False):
            with gr.Row():
                method = gr.Dropdown(chats, label="Chat method", filterable=False)
                url = gr.Textbox(
                    label="Server address", placeholder="Empty for its usual place", visible=not page.hosted
                )
            with gr.Row():
                key = gr.Textbox(label="API key", type="password", info="Held in memory for this page only.")
                self.model = gr.Dropdown(
                    [], label="Model", allow_custom_value=True, info="Connect, to list what the server offers."
                )
            agree = gr.Checkbox(
                label="With no server, run it on this computer: I agree to the download size shown below",
                visible=not page.hosted,
            )
            connect = gr.Button("Connect", variant="primary")
            self.status = panel(elem_id="server-status")
        self.listing = panel(catalogue(run), elem_id="catalogue")

        outputs = [self.model, self.status, self.listing, *page.pickers, *page.setup_lines]
        inputs = [method, url, key, self.model, agree, *page.pickers]
        on([connect.click, key.submit, self.model.select], self.connect, inputs, outputs, trigger_mode="always_last")
        # The boxes are cleared so that one server's key cannot be sent to the next by mistake.
        on(
            [method.input],
            lambda: ("", "", gr.Dropdown(choices=[], value=None), False, ""),
            None,
            [url, key, self.model, agree, self.status],
        )

    def connect(
        self, request: gr.Request, name: str, url: str, key: str, model: str | None, agree: bool, *ticked: list[str]
    ) -> dict[Any, Any]:
        visitor, method = self.page.visitors(request), _chat_method(name)
        url, key = "" if visitor.hosted else (url or "").strip(), (key or "").strip()
        visitor.servers[name] = Server(url, (model or "").strip(), key)
        visitor.agreed_downloads = (visitor.agreed_downloads - {name}) | ({name} if agree else set())
        return {**self._checked(visitor, method), **self._refreshed(visitor, name, ticked)}

    def _checked(self, visitor: Visitor, method: ChatMethod) -> dict[Any, Any]:
        run = visitor.run()
        try:
            offered = method.offered_models(run)
        except ExplorerError as error:
            return {self.status: notice(str(error), "error")}
        if problem := method.needs(run):
            return {self.status: notice(problem.replace("`", ""), "error")}
        if offered and method.model_name(run) not in offered:
            message = (
                f"The server does not offer {method.model_name(run)}: it may be retired. Choose a model from the list."
            )
        else:
            message = f"{method.name} is ready, with {method.model_name(run)}. Tick it in Explore or Batch to use it."
        return {self.model: gr.Dropdown(choices=offered), self.status: notice(message)}

    def _refreshed(self, visitor: Visitor, changed: str, ticked: tuple[list[str], ...]) -> dict[Any, Any]:
        """The changed method is unticked, since a tick is consent to one destination."""
        run = visitor.run()
        choices = method_choices(run)
        kept = {key for _, key in choices} - {changed}
        return {
            self.listing: catalogue(run),
            **dict.fromkeys(self.page.setup_lines, setup_line(run)),
            **{
                picker: gr.CheckboxGroup(choices=choices, value=[key for key in keys if key in kept])
                for picker, keys in zip(self.page.pickers, ticked, strict=True)
            },
        }
