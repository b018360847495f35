"""The one reply parser: the form that was asked for, JSON, or free prose."""

import json
import re
from dataclasses import dataclass
from typing import Any

MAX_REPLY_CHARACTERS = 20_000
MAX_QUOTES = 100

_HEADINGS = re.compile(
    r"^(?:[\s*#>`\"'_-]+|(?:answer|reasoning|label|result|response|classification|assistant)\W{0,3}:)+", re.I
)
_OPENING = re.compile(r"(positive|negative|yes|no)(?=[*_\"'`]*\s*(?:[.,:;!(\n–—-]|$|explanations?\b))", re.I)
_EXPLANATION = re.compile(r"[*_]*\bexplanations?(?: \d+)?[*_]*:[*_]*", re.I)
_QUOTED = re.compile(r'"([^"\n]{3,})"|“([^”\n]{3,})”')
_REFUSAL = re.compile(
    r"\b(?:i(?: "
    r"a|')m (?:\w+ )?(?:sorry|unable|not able)|i (?:can(?:no|')t|won't) (?:help|assist|provide|comply|determine)"
    r"|as an ai|(?:not possible|impossible|difficult|unable) to (?:say|tell|determine)|unclear|not sure|enough "
    r"information)",
    re.I,
)
_SIGNS = r"(?:depressi\w+|symptoms?)"
_DENIES = re.compile(
    rf"\b(?:no (?:\w+ ){{0,3}}{_SIGNS}|(?:not|\w+n't) (?:\w+ "
    rf"){{0,2}}(?:show|suffer|exhibit|indicate|display|report|contain)\w* "
    rf"(?:\w+ ){{0,4}}{_SIGNS}|(?:post|label|answer) is:? \W?negative)",
    re.I,
)
_AFFIRMS = re.compile(
    rf"\b(?:(?:shows?|showing|suffers?|suffering|exhibits?|indicates?|displays?|reports?) (?:\w+ ){{0,4}}{_SIGNS}"
    r"|(?:post|label|answer) is:? \W?positive)",
    re.I,
)
_HEDGE = re.compile(r"\b(?:not|no|never|nothing|none|neither|whether|if)\b|n't", re.I)


@dataclass(frozen=True, slots=True)
class Parsed:
    positive: bool
    quotes: tuple[str, ...] = ()


def parse_reply(reply: str) -> Parsed | None:
    """Return None for a refusal or anything else that gives no clear label."""
    text = reply.rpartition("</think>")[2][:MAX_REPLY_CHARACTERS].strip()
    text = re.sub(r"^```\w*|```$", "", text).strip()
    if text.startswith(("{", "[")):
        return _from_json(text)
    text = _HEADINGS.sub("", text)
    if opening := _OPENING.match(text):
        if opening.group(1).lower() in ("positive", "yes"):
            return Parsed(True, _quotes(text[opening.end() :]))
        return None if _REFUSAL.search(_QUOTED.sub("", text[:120])) else Parsed(False)
    prose = _QUOTED.sub("", text)
    if _REFUSAL.search(prose):
        return None
    clauses = re.split(r"[.;\n]|\bbut\b", prose)
    denies = any(_DENIES.search(clause) for clause in clauses)
    affirms = any(_AFFIRMS.search(clause) and not _HEDGE.search(clause) for clause in clauses)
    return None if denies == affirms else Parsed(affirms, _quotes(text) if affirms else ())


def _quotes(text: str) -> tuple[str, ...]:
    head, *parts = _EXPLANATION.split(text)
    quotes: list[str] = []
    for part in (part.strip() for part in parts or [head]):
        inner = [plain or curly for plain, curly in _QUOTED.findall(part)]
        is_commentary = not parts or re.match(
            r"\W*(?:the|this) (?:post|poster|writer|author|user)\b|[\"“]|[-*] ", part, re.I
        )
        quotes += inner if is_commentary else [part.split("\n\n")[0].replace('\\"', '"')]
    return tuple(filter(None, quotes))[:MAX_QUOTES]


def _from_json(text: str) -> Parsed | None:
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    label = str(value.get("label")).lower() if isinstance(value, dict) else ""
    if label != "positive":
        return Parsed(False) if label == "negative" else None
    given: Any = next((value[key] for key in ("explanations", "explanation", "quotes", "evidence") if key in value), [])
    quotes = given if isinstance(given, list) else [given]
    return Parsed(True, tuple(quote for quote in quotes if isinstance(quote, str) and quote.strip())[:MAX_QUOTES])
