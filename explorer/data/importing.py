"""Turn other people's labelled data into our labelled format, and say what could not be placed."""

import hashlib
import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.grounding import ground, letters
from explorer.core.records import LabelledPost, Span
from explorer.core.symptoms import KEYS, SYMPTOMS
from explorer.data import headers
from explorer.data.labelled import parse_label
from explorer.data.posts import Columns, PostFile
from explorer.data.source import Row, Source, Table
from explorer.data.tables import open_table

_BDI_SEN = (
    "Sadness Pessimism Sense_of_failure Loss_of_Pleasure Guilty_feelings Sense_of_punishment Self-dislike "
    "Self-incrimination Suicidal_ideas Crying Agitation Social_withdrawal Indecision Feelings_of_worthlessness "
    "Loss_of_energy Change_of_sleep Irritability Changes_in_appetite Concentration_difficulty Tiredness_or_fatigue "
    "Loss_of_interest_in_sex"
)
# Where another scheme's symptom covers several of ours, the nearest is named. None is evidence with no name.
_PSYSYM = {
    "Depressed_Mood": "sadness",
    "pessimism": "pessimism",
    "Worthlessness_and_guilty": "worthlessness",
    "loss_of_interest_or_motivation": "loss_of_interest",
    "Suicidal_ideas": "suicidal_thoughts",
    "Indecisiveness": "indecisiveness",
    "Decreased_energy_tiredness_fatigue": "tiredness",
    "sleep_disturbance": "sleep_changes",
    "Anger_Irritability": "irritability",
    "Hyperactivity_agitation": "agitation",
    "weight_and_appetite_change": "appetite_changes",
    "Genitourinary_symptoms": "loss_of_interest_in_sex",
    "Inattention": "concentration_difficulty",
    "poor_memory": "concentration_difficulty",
}
_DSM5 = {
    "anhedonia": "loss_of_pleasure",
    "appetite_change": "appetite_changes",
    "sleep_issues": "sleep_changes",
    "fatigue": "tiredness",
    "cognitive_issues": "concentration_difficulty",
}
_SYMPTOM_KEYS = {
    headers.simple(name): key
    for names in (
        dict(zip(_BDI_SEN.split(), KEYS, strict=True)),
        _PSYSYM,
        _DSM5,
        {symptom.key: symptom.key for symptom in SYMPTOMS.values()},
    )
    for name, key in names.items()
}
_SENTENCE_NAMES = ("sentence", "sentencetext", "sentences", "evidence", "evidencesentences", "explanation", "quote")
_LABEL_NAMES = ("label", "status", "class", "target", "gold", "relevance", "relevant", "positive")


@dataclass(frozen=True, slots=True)
class _Mark:
    """One row of an annotation file. `positive` is None where its label could not be read."""

    line: int
    positive: bool | None
    sentence: str = ""
    symptoms: tuple[str, ...] = ()
    post_id: str = ""
    post: str = ""
    split: str = ""


@dataclass
class Imported:
    """`problems` holds, for each thing that went wrong, the lines where it did."""

    layout: str
    posts: list[LabelledPost] = field(default_factory=list)
    problems: dict[str, list[int]] = field(default_factory=dict)

    def complain(self, problem: str, line: int) -> None:
        self.problems.setdefault(problem, []).append(line)

    def report(self) -> list[str]:
        counts = Counter(post.positive for post in self.posts)
        lines = [f"Read as {self.layout}. Positive posts: {counts[True]:,}. Negative posts: {counts[False]:,}."]
        for problem, where in self.problems.items():
            more = f" and {len(where) - 10:,} more" if len(where) > 10 else ""
            lines.append(f"{problem}: line {', '.join(map(str, where[:10]))}{more}.")
        if any(post.extra.get("sentence_only") for post in self.posts):
            lines.append("Some sentences came without their posts, so explanation metrics do not apply to them.")
        return lines


def _keys(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (_SYMPTOM_KEYS.get(headers.simple(name)) for name in names))))


def _cell(row: Row, names: tuple[str, ...]) -> str:
    return next((row.cells[name] for name in headers.named(row.cells, names)), "")


def _bdi_sen(row: Row) -> _Mark:
    try:
        notes = [note for note in json.loads(row.cells["annotations"]) if "symptom" in note]
        present = [note["symptom"] for note in notes if parse_label(note.get("label", 1))]
    except (AttributeError, KeyError, TypeError, ValueError):
        return _Mark(row.line, None)
    return _Mark(row.line, bool(present), row.cells.get("sentence", ""), _keys(present), split=_cell(row, ("split",)))


def _psysym(row: Row) -> _Mark | None:
    present = [name for name in _PSYSYM if parse_label(row.cells.get(name, ""))]
    if not present and row.cells.get("disease") != "control":
        return None
    sentence, post_id = row.cells.get("sentence", ""), row.cells.get("post_id", "")
    return _Mark(row.line, bool(present), sentence, _keys(present), post_id, split=_cell(row, ("split",)))


def _generic(row: Row) -> _Mark:
    sentence, post = _cell(row, _SENTENCE_NAMES), _cell(row, tuple(n for n in headers.TEXT_NAMES if n != "sentence"))
    symptoms = _keys(re.split(r"[;,|]", _cell(row, ("symptom", "symptoms", "dsm5symptom"))))
    post_id = _cell(row, ("postid", "id") if post else ("postid",))
    return _Mark(
        row.line, parse_label(_cell(row, _LABEL_NAMES)), sentence, symptoms, post_id, post, _cell(row, ("split",))
    )


def _marks(name: str, table: Table) -> tuple[str, Iterator[tuple[Row, _Mark | None]]]:
    columns = set(table.columns)
    if {"sentence", "annotations"} <= columns:
        return "BDI-Sen", ((row, _bdi_sen(row)) for row in table.rows())
    if {"sentence", "disease"} <= columns:
        return "PsySym", ((row, _psysym(row)) for row in table.rows())
    if not headers.named(columns, _LABEL_NAMES) or not headers.named(columns, (*headers.TEXT_NAMES, *_SENTENCE_NAMES)):
        raise InputError(
            f"{name} needs a 'label' column and a 'post' or 'sentence' one. It has: {', '.join(table.columns)}."
        )
    layout = "ReDSM5" if "DSM5_symptom" in columns else "BDI-Sen" if "severity" in columns else "a table of labels"
    return layout, ((row, _generic(row)) for row in table.rows())


def read_source_posts(path: Path) -> dict[str, str]:
    """Posts by id, from a table, an eRisk XML file or a folder of them."""
    if not path.is_dir() and path.suffix.lower() != ".xml":
        return {post.id: post.text for post in PostFile.open(Source.of_path(path), Columns(date="")).posts()}
    posts = {}
    # eRisk's files are often not well-formed XML (bare ampersands), so they are read by their tags alone.
    for file in sorted(path.rglob("*.xml")) if path.is_dir() else [path]:
        with Source.of_path(file).text() as opened:
            writings = re.findall(r"<WRITING>(.*?)</WRITING>", opened.read(), re.DOTALL)
        for number, writing in enumerate(writings):
            parts = (part.strip() for _, part in re.findall(r"<(TITLE|TEXT)>(.*?)</\1>", writing, re.DOTALL))
            posts[f"{file.stem}-{number}"] = html.unescape("\n\n".join(filter(None, parts)))
    if not posts:
        raise InputError(f"{path.name} has no posts: no <WRITING> was found.")
    return posts


class _Finder:
    """Find the post that a sentence came from, by its id or else by its words."""

    def __init__(self, posts: Mapping[str, str]) -> None:
        self.posts = posts
        self._folded: str | None = None

    def __call__(self, mark: _Mark) -> tuple[str, str] | None:
        if mark.post_id in self.posts:
            return mark.post_id, self.posts[mark.post_id]
        if self._folded is None:
            self._folded = "\n".join(letters(text)[0] for text in self.posts.values())
        at = self._folded.find(needle) if (needle := letters(mark.sentence)[0]) else -1
        return list(self.posts.items())[self._folded.count("\n", 0, at)] if at >= 0 else None


def import_labels(source: Source, posts: Mapping[str, str] | None = None) -> Imported:
    layout, marks = _marks(source.name, open_table(source))
    imported, find = Imported(layout), _Finder(posts or {})
    by_text: dict[str, list[tuple[str, _Mark]]] = {}
    for row, mark in marks:
        if mark is None:
            imported.complain("Left out, as neither a control nor a symptom of depression", row.line)
        elif row.problem or mark.positive is None:
            imported.complain(
                "Left out, as the row or its label (1/0, yes/no, positive/control) is unreadable", row.line
            )
        elif mark.post.strip():
            by_text.setdefault(mark.post, []).append((mark.post_id, mark))
        elif not mark.sentence.strip():
            imported.complain("Left out, as there is no text", row.line)
        elif not posts:
            by_text.setdefault(mark.sentence, []).append(("", mark))
        elif found := find(mark):
            by_text.setdefault(found[1], []).append((found[0], mark))
        else:
            imported.complain("Left out, as the sentence's post was not found", row.line)
    used: set[str] = set()
    for text, group in by_text.items():
        identifier = group[0][0]
        if not identifier or identifier in used:
            identifier = hashlib.sha256(text.encode()).hexdigest()[:10]
        used.add(identifier)
        imported.posts.append(_labelled(identifier, text, [mark for _, mark in group], imported, bool(posts)))
    if not imported.posts:
        raise InputError(f"{source.name} has no posts with a readable label. " + " ".join(imported.report()[1:]))
    return imported


def _labelled(identifier: str, text: str, marks: list[_Mark], imported: Imported, joined: bool) -> LabelledPost:
    named: dict[tuple[int, int], tuple[str, ...]] = {}
    for mark in (mark for mark in marks if mark.positive):
        found = ground(text, [mark.sentence])
        if found.unmatched:
            found = ground(text, re.split(r"\n|\|| explanation: ", mark.sentence))
        if found.unmatched:
            imported.complain("The sentence was not found in its post, so it is not marked", mark.line)
        for span in found.spans:
            named[span.start, span.end] = tuple(dict.fromkeys(named.get((span.start, span.end), ()) + mark.symptoms))
    extra: dict[str, object] = {"split": marks[0].split.strip().lower()} if marks[0].split.strip() else {}
    if not joined and not any(mark.post.strip() for mark in marks):
        extra["sentence_only"] = True
    spans = tuple(Span(start, end, symptoms) for (start, end), symptoms in sorted(named.items()))
    return LabelledPost(identifier, text, any(mark.positive for mark in marks), spans, extra)
