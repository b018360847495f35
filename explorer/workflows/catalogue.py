"""What there is to know about each method before running it, and fetching what they need."""

from collections.abc import Iterator, Sequence
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.evaluation.results import shipped
from explorer.methods.base import Method, Run
from explorer.methods.hub import local_copy, on_disk
from explorer.methods.weights import weight_files
from explorer.workflows.scoring import warm_up


def listing(method: Method, run: Run) -> dict[str, Any]:
    reason = method.needs(run)
    return {
        "key": method.key,
        "name": method.name,
        "family": method.manifest.family,
        "base_model": method.model_name(run) if method.destination(run) else method.manifest.base_model,
        "available": reason is None,
        "reason": reason,
        "destination": method.destination(run),
    }


def shipped_figures(method: Method, setting: str = "test") -> dict[str, Any]:
    """Only if they were measured on these very weights."""
    rows = (row for row in shipped("methods").scored(setting) if row.method == method.key)
    return next((row.figures for row in rows if row.model == method.model_name(Run())), {})


def size_note(method: Method, run: Run) -> str:
    chat = method.manifest.chat
    if method.destination(run):
        return "Runs on its server"
    if chat and chat.download_gb:
        return f"{chat.download_gb:g} GB to download, {chat.memory_gb:g} GB of memory"
    if not chat and not method.manifest.trained:
        return "No weights yet"
    places = [method.folder, *filter(None, map(on_disk, method.base_models()))]
    megabytes = sum(path.stat().st_size for place in places for path in weight_files(place)) / 1e6
    if not megabytes:
        return "No weights yet"
    return f"{megabytes:,.0f} MB" + ("" if is_installed(method) else ", and a base model that downloads on first use")


def is_installed(method: Method) -> bool:
    return all(map(on_disk, method.base_models()))


def download(methods: Sequence[Method], with_chat: bool) -> Iterator[str]:
    """Fetch base models, naming each as it is ready. A chat model is several GB, so it must be asked for."""
    names = [name for method in methods for name in method.base_models()]
    names += [method.manifest.base_model for method in methods if with_chat and method.manifest.family == "chat"]
    for name in dict.fromkeys(names):
        local_copy(name)
        yield name


def warm_up_installed(methods: Sequence[Method]) -> None:
    """Load what needs no download, so that the first answer is quick. A failure is reported when the method is used."""
    run = Run(hosted=True)
    for method in methods:
        try:
            warm_up(method, run)
        except ExplorerError:
            continue
