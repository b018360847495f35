import hashlib
import json

import pytest

from explorer.core.errors import InputError
from explorer.core.records import LabelledPost
from explorer.data.corpus import build_corpus
from explorer.data.importing import import_labels, read_source_posts
from explorer.data.labelled import read_labelled
from explorer.data.source import Source
from explorer.data.splits import overlap, split


def imported(name, content, posts=None):
    return import_labels(Source.of_bytes(name, content.encode()), posts)


def marks(post):
    return [(quote, span.symptoms) for quote, span in zip(post.quotes, post.spans, strict=True)]


@pytest.mark.parametrize(
    "records",
    [
        [
            {"sentence": "I cry.", "symptom": "Crying", "severity": 1, "label": 1},
            {"sentence": "Nice day.", "symptom": "Crying", "severity": 0, "label": 0},
        ],
        [
            {
                "sentence": "I cry.",
                "annotations": [{"symptom": "Crying", "label": 1}, {"symptom": "Sadness", "label": 0}],
            },
            {"sentence": "Nice day.", "annotations": [{"type": "control"}]},
        ],
    ],
)
def test_bdi_sen(records):
    result = imported("b.jsonl", "\n".join(map(json.dumps, records)))
    positive, control = result.posts
    assert result.layout == "BDI-Sen" and marks(positive) == [("I cry.", ("crying",))] and not control.positive
    assert positive.extra["sentence_only"] and "do not apply" in result.report()[-1]


def test_psysym_leaves_out_other_disorders():
    head = "subreddit_id,post_id,sentence_id,disease,sentence,uncertain,sleep_disturbance,panic_fear\n"
    result = imported(
        "p.csv", head + "a,1,1,depression,No sleep.,0,1,0\na,2,1,anxiety,Panic.,0,0,1\na,3,1,control,Hi.,0,0,0"
    )
    assert [marks(post) for post in result.posts] == [[("No sleep.", ("sleep_changes",))], []]
    assert "line 3" in result.report()[1]


def test_redsm5_joins_by_id_and_reports_what_it_cannot_place(tmp_path):
    (tmp_path / "posts.csv").write_text("post_id,text\np1,Hello there. I am always tired.\n")
    head = "post_id,sentence_id,sentence_text,DSM5_symptom,status,explanation\n"
    rows = (
        "p1,1,i am always tired,FATIGUE,1,why\np1,2,Not in this post at all,FATIGUE,1,why\np9,1,Lost one,FATIGUE,1,why"
    )
    result = imported("r.csv", head + rows, read_source_posts(tmp_path / "posts.csv"))
    assert [marks(post) for post in result.posts] == [[("I am always tired", ("tiredness",))]]
    assert sorted(result.problems.values()) == [[3], [4]]


def test_sentences_find_their_erisk_posts(tmp_path):
    writings = "".join(
        f"<WRITING><TITLE></TITLE><TEXT>{text}</TEXT></WRITING>" for text in ("Tea & cake.", "Hi. I cry.")
    )
    (tmp_path / "s1.xml").write_text(f"<INDIVIDUAL>{writings}</INDIVIDUAL>")
    (post,) = imported("t.csv", "sentence,label\nI cry.,yes\n", read_source_posts(tmp_path)).posts
    assert (post.id, post.text, post.quotes) == ("s1-1", "Hi. I cry.", ["I cry."])


def test_labels_as_people_spell_them():
    result = imported("t.csv", "Post,Label\na,1\nb,No\nc,CONTROL\nd,Positive\ne,maybe\n")
    assert [post.positive for post in result.posts] == [True, False, False, True]
    assert list(result.problems.values()) == [[6]]


def test_the_split_follows_the_study():
    posts = [LabelledPost(str(n), f"post {n}", n < 100) for n in range(400)] + [LabelledPost("again", "POST 3!", True)]
    parts = split(posts, seed=1)
    sizes = {name: (sum(p.positive for p in part), sum(not p.positive for p in part)) for name, part in parts.items()}
    assert sizes == {"train": (72, 72), "dev": (8, 8), "test": (20, 100)}
    assert not overlap(parts["train"] + parts["dev"], parts["test"])
    assert parts == split(posts, seed=1) != split(posts, seed=2)


def test_a_sets_own_split_is_kept():
    posts = [LabelledPost(name, name, True, extra={"split": name}) for name in ("train", "validation", "test")]
    assert [[post.id for post in part] for part in split(posts).values()] == [["train"], ["validation"], ["test"]]


def test_the_corpus_is_rebuilt_only_from_the_files_that_were_labelled(tmp_path):
    content, text = b"post\nPost: skip\nPost: I cry.\n", "I cry."
    (tmp_path / "a.csv").write_bytes(content)
    described = (
        '[a]\nfile = "a.csv"\ncolumn = "post"\nprefix = "Post: '
        f'"\nencoding = "utf-8"\nsha256 = "{hashlib.sha256(content).hexdigest()}"'
    )
    (tmp_path / "sources.toml").write_text(described)
    label = {
        "id": f"a-{hashlib.sha256(text.encode()).hexdigest()[:10]}",
        "split": "dev",
        "origin": {"file": "a.csv", "row": 1},
    }
    (tmp_path / "labels.jsonl").write_text(json.dumps({**label, "spans": [{"start": 0, "end": 6}], "near_misses": []}))
    build_corpus(tmp_path, tmp_path / "out", tmp_path)
    assert read_labelled(tmp_path / "out" / "dev.jsonl")[0].quotes == [text]
    (tmp_path / "a.csv").write_bytes(content + b"more\n")
    with pytest.raises(InputError, match="SHA-256"):
        build_corpus(tmp_path, tmp_path / "out", tmp_path)
