"""An assessor's way through a sample: the next explanation, and a verdict from what the form holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from explorer.core.errors import InputError
from explorer.core.records import Span
from explorer.core.sentences import split_sentences
from explorer.core.symptoms import SYMPTOMS
from explorer.data.results import Result
from explorer.methods.decision import MAX_SYMPTOMS
from explorer.review.items import Correction, Item, Verdict, draw_sample
from explorer.review.store import ReviewStore

MAX_NOTE_CHARACTERS = 5000


@dataclass(frozen=True, slots=True)
class Turn:
    """`item` is None once every explanation is judged."""

    done: int
    total: int
    key: str = ""
    item: Item | None = None


def add_sample(store: ReviewStore, results: Iterable[Result], size: int, seed: int) -> int:
    sample = draw_sample((prediction for result in results for prediction in result.predictions), size, seed)
    if not sample:
        raise InputError("There are no explanations to review. Analyse a file with some positive posts in Batch first.")
    store.add((item.key, item) for item in sample)
    return len(sample)


def next_turn(store: ReviewStore, assessor: str) -> Turn:
    items = store.items()
    judged = {verdict.item for verdict in store.verdicts() if verdict.assessor == assessor}
    key = next((key for key in items if key not in judged), "")
    return Turn(len(judged), len(items), key, items.get(key))


def sentence_choices(item: Item, undone: Verdict | None) -> list[tuple[Span, bool]]:
    """Each sentence, and whether it starts out ticked. Symptom names would give the method away, so none is filled in
    but those of the assessor's own, undone correction."""
    own = undone.correction if undone else None
    marked = own.spans if own else item.spans
    choices = []
    for start, end in split_sentences(item.text):
        spans = [span for span in marked if span.overlaps(start, end)]
        choices.append((Span(start, end, spans[0].symptoms if own and spans else ()), bool(spans)))
    return choices


def give_verdict(store: ReviewStore, assessor: str, relevant: bool, form: Mapping[str, str], seconds: float) -> None:
    """The form names its item, so that a key pressed twice cannot judge one that was never seen."""
    key = form.get("item", "")
    item = store.items().get(key)
    if not item:
        raise InputError("That explanation is no longer in the saved reviews. Start again.")
    correction = None
    if form.get("label") == "negative":
        correction = Correction(())
    elif form.get("label") == "positive":
        spans = []
        for at, (start, end) in enumerate(split_sentences(item.text)):
            if form.get(f"evidence-{at}"):
                named = (form.get(f"symptom-{at}-{slot}", "") for slot in range(MAX_SYMPTOMS))
                spans.append(Span(start, end, tuple(dict.fromkeys(name for name in named if name in SYMPTOMS))))
        if not spans:
            raise InputError("A positive post needs at least one evidence sentence. Tick one, or choose no symptoms.")
        correction = Correction(tuple(spans))
    note = form.get("note", "").strip()[:MAX_NOTE_CHARACTERS]
    store.add(verdicts=[Verdict(key, assessor, relevant, note, round(seconds, 1), correction)])
