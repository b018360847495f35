"""Self-contained, printable HTML reports."""

from collections.abc import Sequence
from datetime import date

from explorer.core.versions import VERSION
from explorer.data.results import Result
from explorer.ui.render import render, ui_asset
from explorer.workflows.person import Summary, authors_summary


def report(results: Sequence[Result], summary: Summary | None = None, shown: Sequence[Result] | None = None) -> str:
    """The posts in `shown`, by default all, under the summary if there is one."""
    models = {(each.method, each.model): None for result in results for each in result.predictions}
    return render(
        "report",
        summary=summary,
        results=results if shown is None else shown,
        models=list(models),
        style=ui_asset("content.css"),
        version=VERSION,
        today=date.today(),
    )


def file_report(results: Sequence[Result]) -> str:
    return report(results, authors_summary(results) if len(results) > 1 else None)
