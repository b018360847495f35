import csv
import io
import json
from dataclasses import replace
from datetime import datetime

import openpyxl
import pytest

from explorer.core.errors import InputError
from explorer.core.records import Post
from explorer.data.exports import write_results
from explorer.data.results import read_results
from explorer.data.source import Source
from tests.fakes import FakeMethod, results_of

POST = Post("7", "=1+1 I cry\u2028😞", "ash", datetime(2026, 1, 2), {"id": "7", "=ward": "@home", "tagger label": "-5"})
RESULTS = results_of(POST, POST, replace(POST, text="boom"), methods=[FakeMethod("tagger"), FakeMethod("other", ())])


def exported(suffix):
    file = io.BytesIO()
    write_results(file, suffix, lambda: RESULTS)
    return file.getvalue()


def test_csv_opens_in_excel_with_the_users_columns_and_no_formula():
    content = exported(".csv")
    header, row, _, failed = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert content.startswith(b"\xef\xbb\xbf")
    assert header[:5] == ["id", "'=ward", "tagger label", "text", "tagger label (2)"]
    assert row[:7] == ["7", "'@home", "-5", "'" + POST.text, "positive", "0.9", "Crying"]
    assert failed[4] == "no_answer"


def test_xlsx_cells_are_text():
    sheet = openpyxl.load_workbook(io.BytesIO(exported(".xlsx"))).active
    assert sheet["D2"].value == POST.text
    assert not [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


def test_saved_results_open_whole():
    assert list(read_results(Source.of_bytes("r.jsonl", exported(".jsonl")))) == RESULTS
    assert len(exported(".jsonl").decode().splitlines()) == 6


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 2}, "newer"), ({"spans": [{"start": 0, "end": 999}]}, "line 1")]
)
def test_results_that_cannot_be_trusted_are_refused(change, cause):
    line = json.dumps({**RESULTS[0].lead.to_record(), **change})
    with pytest.raises(InputError, match=cause):
        list(read_results(Source.of_bytes("r.jsonl", line.encode())))
