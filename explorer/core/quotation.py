"""Retweets and `>` quotations, which are usually someone else's words."""

import re
from collections.abc import Iterable
from dataclasses import replace

from explorer.core.records import Span

# Not `>!`, Reddit's spoiler mark, which people put around their own darkest lines; nor faces such as `>_<`.
_QUOTATION = re.compile(r"^[ \t]*(?:>|&gt;)(?![!:=]|[._](?:<|&lt;)).*|\bRT @\w+:?(?s:.*)", re.MULTILINE)


def mark_quoted(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Mark the spans that lie inside a quotation, and so hold none of the writer's own words."""
    quotations = [match.span() for match in _QUOTATION.finditer(text)]
    return tuple(
        replace(span, quoted=any(start <= span.start and span.end <= end for start, end in quotations))
        for span in spans
    )
