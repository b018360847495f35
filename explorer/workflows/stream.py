"""Predict a file of any length into another, in constant memory, resuming after a kill."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from explorer.core.errors import InputError
from explorer.core.files import replacing, sha256, write_text
from explorer.data.posts import PostFile
from explorer.data.results import Result, read_results
from explorer.data.source import Source
from explorer.methods.base import Method, Run
from explorer.workflows.batch import run_posts, tokens_used

Writer = Callable[[BinaryIO, Callable[[], Iterable[Result]]], None]

MAX_REASONS = 5


@dataclass
class Outcome:
    """`resumed` posts were done by an earlier run; the counts are of this one."""

    resumed: int = 0
    posts: int = 0
    tokens: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    reasons: dict[str, None] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        """Whether no post got an answer from any method."""
        return not self.resumed and self.labels.keys() == {"no_answer"}

    def add(self, result: Result) -> None:
        self.posts += 1
        self.tokens += tokens_used(result.predictions)
        for prediction in result.predictions:
            self.labels[prediction.label] += 1
            if prediction.label == "no_answer" and len(self.reasons) < MAX_REASONS:
                self.reasons[f"{prediction.method}: {prediction.reason}"] = None


def job_identity(path: Path, file: PostFile, methods: Sequence[Method], run: Run) -> str:
    """Changes with anything that could change an answer."""
    parts = [
        sha256(path),
        asdict(file.columns),
        file.date_order,
        [(method.key, method.model_name(run)) for method in methods],
        [run.sensitivity, run.seed, str(run.examples)],
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _keep_whole_posts(journal: Path, lines_per_post: int) -> int:
    """Cut the journal after the last post that has all its lines, and return how many posts that leaves."""
    posts = length = position = 0
    with journal.open("r+b") as file:
        for number, line in enumerate(file, 1):
            if not (line.startswith(b"{") and line.endswith(b"}\n")) or b"\0" in line:
                break
            position += len(line)
            if number % lines_per_post == 0:
                posts, length = posts + 1, position
        file.truncate(length)
    return posts


def predict_to_file(
    file: PostFile,
    methods: Sequence[Method],
    run: Run,
    output: Path,
    identity: str,
    convert: Writer | None = None,
    on_post: Callable[[int], object] = lambda number: None,
) -> Outcome:
    """Answers go to `OUTPUT.partial`, which becomes the output, through `convert` if given, only when it is whole."""
    journal, job, lock = (output.with_name(f"{output.name}.partial{ending}") for ending in ("", ".job", ".lock"))
    output.parent.mkdir(parents=True, exist_ok=True)
    outcome = Outcome()
    try:
        with FileLock(lock, timeout=0):
            if journal.is_file() and job.is_file() and job.read_text(encoding="utf-8") == identity:
                outcome.resumed = _keep_whole_posts(journal, len(methods))
            else:
                journal.write_bytes(b"")
                write_text(job, identity)
            with journal.open("ab") as lines:
                for result in run_posts(islice(file.posts(), outcome.resumed, None), methods, run, outcome.resumed):
                    lines.write(result.lines().encode())
                    lines.flush()
                    outcome.add(result)
                    on_post(result.number)
                os.fsync(lines.fileno())
            if run.cancel.is_set():
                return outcome
            if convert:
                with replacing(output) as draft, draft.open("wb") as target:
                    convert(target, lambda: read_results(Source.of_path(journal)))
                journal.unlink()
            else:
                journal.replace(output)
            job.unlink()
    except Timeout:
        raise InputError(f"Another run is writing {output.name}. Wait for it, or choose another output.") from None
    lock.unlink(missing_ok=True)
    return outcome
