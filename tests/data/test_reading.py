import csv
import io
import json
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.data import archives
from explorer.data.dates import parse_date
from explorer.data.posts import Columns, PostFile
from explorer.data.source import Source

A, B = "I don’t eat, not even crêpes.", "Sunny all afternoon."
CLEAN = f'id,text\n1,"{A}"\n2,{B}\n'
OBJECTS = [{"id": 1, "text": A}, {"id": 2, "text": B}]
TWEETS = "window.YTD.tweets.part0 = " + json.dumps([{"tweet": {"id_str": "9", "full_text": text}} for text in (A, B)])


def opened(name, content, *arguments):
    return PostFile.open(Source.of_bytes(name, content.encode() if isinstance(content, str) else content), *arguments)


def texts(*arguments):
    return [post.text for post in opened(*arguments).posts()]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAME_POSTS = {
    **{
        f"{name}.csv": CLEAN.encode(name)
        for name in ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "mac_roman")
    },
    "crlf.CSV": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": f"ID;Post\n1;{A}\n2;{B}",
    "declared.csv": f"sep=|\nid|text\n1|{A}\n2|{B}",
    "tabs.txt": f"id\ttext\n1\t{A}\n2\t{B}\n",
    "titled.csv": f'Posts\nExported on Monday, by the ward\n,\nid, TEXT \n1,"{A}"\n,\n\n2,{B}\n',
    "header-twice.csv": f'id,text\n1,"{A}"\nid,text\n2,{B}\n',
    "spaced.csv": f'id, text\n1, "{A}"\n2, "{B}"\n',
    "trailing-commas.csv": f'id,text,,\n1,"{A}",,\n2,{B},,\n',
    "unquoted.csv": f"id,text\n1,{A}\n2,{B}\n",
    "one-column.csv": f"text\n{A}\n{B}\n",
    "unknown-header.csv": f'number,story\n1,"{A}"\n2,{B}\n',
    "no-header.tsv": f"{A}\t3\n{B}\t4\n",
    "lines.txt": f"{A}\n{B}\n",
    "blocks.txt": f"{A}\n\n\n{B}",
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "lines-misnamed.json": "\n".join(map(json.dumps, OBJECTS)),
    "array.json": json.dumps(OBJECTS, indent=2),
    "strings.json": json.dumps([A, B]),
    "wrapped.json": json.dumps({"count": 2, "posts": OBJECTS}),
    "by-column.json": json.dumps({"id": {"0": 1, "1": 2}, "text": {"0": A, "1": B}}),
    "listing.json": json.dumps({"data": {"children": [{"kind": "t3", "data": {"selftext": t}} for t in (A, B)]}}),
    "book.xlsx": workbook([["Read me first"]], [["Ward export"], [], ["id", "Text"], [1, A], [2.0, B]]),
    "tweets.js": TWEETS,
    "x.zip": zipped({"data/tweets.js": TWEETS, "data/direct-messages.js": "window.YTD.direct_messages.part0 = []"}),
}


@pytest.mark.parametrize("name", SAME_POSTS)
def test_a_file_as_people_save_it_reads_as_a_clean_one(name):
    assert texts(name, SAME_POSTS[name]) == [A, B]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text\n1,None\n2,N/A\n", ["None", "N/A"]),
        ('id,text\n1,"one\r\n\r\n""two"""\n', ['one\n\n"two"']),
        ('id\ttext\n1\t"Chin up" he says\n2\tfine\n', ['"Chin up" he says', "fine"]),
        ('id,text\n1,"never closed\n2,fine\n', ['"never closed', "fine"]),
        ("title,selftext\nBad week,I cry.\nOnly a title,[removed]\n", ["Bad week\n\nI cry.", "Only a title"]),
        (f'text\n"{A}"\n'.encode() + f'"{A}"\n'.encode("cp1252"), [A, A]),
    ],
)
def test_awkward_cells(content, expected):
    assert texts("a.csv", content) == expected


def test_a_bad_row_costs_only_itself_and_says_why():
    posts = list(
        opened("a.csv", "id,text,ward\n007,fine,a\n008,tired, so tired,b\n009,[deleted],c\n010,ok,d\n").posts()
    )
    assert [post.id for post in posts] == ["007", "008", "009", "010"]
    assert [bool(post.problem) for post in posts] == [False, True, True, False]
    assert "line 3" in posts[1].problem and "deleted" in posts[2].problem
    assert "line 2" in list(opened("a.jsonl", '{"text": "a b"}\n{"text": \n{"text": "c"}').posts())[1].problem


def test_a_reddit_archive_is_one_author_without_messages_or_addresses():
    head = "id,permalink,date,ip,body\n"
    files = {"posts.csv": head + "p,/r,2026-01-01 10:00:00 UTC,192.0.2.7,Mine.", "messages.csv": head + "m,,,,Private."}
    for name, content in (("reddit.zip", zipped(files)), ("posts.csv", files["posts.csv"])):
        (post,) = opened(name, content).posts()
        assert (post.text, post.date) == ("Mine.", datetime(2026, 1, 1, 10))
        assert "192.0.2.7" not in repr(post)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,text\n", "no posts"),
        ("a.csv", "id,text\n1,\n2, \n", "no text"),
        ("a.csv", "id,age\n1,30\n2,40\n", "no column of post text"),
        ("a.csv", bytes(range(256)) * 9, "not a table"),
        ("a.csv", "%PDF-1.7 and so on", "not a table"),
        ("a.xls", b"\xd0\xcf\x11\xe0 old", "XLSX or CSV"),
        ("a.json", '[{"text": "cut', "not valid JSON"),
        ("a.zip", zipped({"messages.csv": "body\nhello"}), "holds no posts.csv"),
        ("a.xlsx", SAME_POSTS["book.xlsx"][:900], "damaged"),
        ("direct-messages.js", "window.YTD.direct_messages.part0 = []", "private messages"),
    ],
)
def test_errors_name_the_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(name, content)


def test_unpacking_is_capped(monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_MB", 1)
    for member in ("posts.csv", "xl/workbook.xml"):
        with pytest.raises(InputError, match="limit of 1 MB"):
            opened("a.zip", zipped({member: "a" * 2_000_000}))


def test_columns_are_guessed_and_can_be_chosen():
    content = "Post ID,User,Created At,Body,Reply\n5,ash,2026-02-01,one two,three four\n"
    assert opened("a.csv", content).columns == Columns("Body", "", "Post ID", "User", "Created At")
    (post,) = opened("a.csv", content, Columns(text="reply", id="")).posts()
    assert (post.id, post.text) == ("1", "three four")
    with pytest.raises(InputError, match="The file has: Post ID"):
        opened("a.csv", content, Columns(text="nope"))


def test_day_and_month_are_never_guessed():
    content = "date,text\n03/04/2026,a\n"
    doubtful = opened("a.csv", content)
    assert next(doubtful.posts()).date is None and "03/04/2026" in doubtful.notes()[0]
    assert next(opened("a.csv", content, None, "month-first").posts()).date == datetime(2026, 3, 4)
    assert next(opened("a.csv", content + "01/01/2026,b\n" * 300 + "25/04/2026,c\n").posts()).date == datetime(
        2026, 4, 3
    )


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-04",
        "2026/03/04",
        "4 March 2026",
        "Wed Mar 04 09:00:00 +0000 2026",
        "1772582400",
        "1772582400000",
        "46085",
    ],
)
def test_dates(written):
    assert parse_date(written, None).date().isoformat() == "2026-03-04"


@pytest.mark.parametrize("written", ["", "March", "10:30", "7", "soon", "9" * 30])
def test_a_part_of_a_date_is_no_date(written):
    assert parse_date(written, "day-first") is None


CELLS = st.text(st.sampled_from('ab ,;"\t\n’😞=\\'), max_size=20).map(lambda text: f"so {text} sad")


@given(
    st.lists(CELLS, min_size=1, max_size=6), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_any_well_formed_table_reads_back(posts, delimiter, encoding):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(
        [("id", "text", "ward"), *((n, post, "x") for n, post in enumerate(posts))]
    )
    assert texts("a.csv", file.getvalue().encode(encoding)) == posts


@given(st.sampled_from(sorted(SAME_POSTS)), st.integers(0, 5000), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_file_reads_or_gives_a_clear_error(name, at, cut, noise):
    content = SAME_POSTS[name].encode() if isinstance(SAME_POSTS[name], str) else SAME_POSTS[name]
    at %= len(content)
    try:
        assert all(isinstance(text, str) for text in texts(name, content[:at] + noise + content[at + cut :]))
    except InputError as error:
        assert str(error).endswith(".")
