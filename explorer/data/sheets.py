"""Writing rows as CSV or XLSX, so that a spreadsheet shows every cell as the text that it is."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from explorer.core.errors import InputError

Cell = str | float | None

XLSX_ROWS = 1_048_576
XLSX_CELL = 32_767
_CUT = " [cut at Excel's limit for a cell; the JSON Lines export holds the whole text]"


def inert(cell: Cell) -> Cell:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula. Plain numbers need none."""
    if not isinstance(cell, str) or cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return cell
    return f"'{cell}" if cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def write_csv(file: BinaryIO, rows: Iterable[Sequence[Cell]]) -> None:
    """With a byte-order mark, without which Excel misreads UTF-8; and all text quoted, so that where Excel splits
    on semicolons it cannot start a new cell inside a post."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([inert(cell) for cell in row] for row in rows)
    text.detach()


def write_xlsx(file: BinaryIO, rows: Iterable[Sequence[Cell]]) -> None:
    import xlsxwriter

    # A workbook for the page is built without temporary files; one for a path, in constant memory.
    mode = "in_memory" if isinstance(file, io.BytesIO) else "constant_memory"
    with xlsxwriter.Workbook(file, {mode: True, "use_zip64": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            if number == XLSX_ROWS:
                raise InputError(f"A workbook holds {XLSX_ROWS:,} rows at most. Save as CSV or JSON Lines.")
            if number == 0:
                sheet.set_column(0, len(row) - 1, 24)
            for column, cell in enumerate(row):
                if isinstance(cell, str) and cell:
                    fitted = cell if len(cell) <= XLSX_CELL else cell[: XLSX_CELL - len(_CUT)] + _CUT
                    # XlsxWriter takes a string of this shape for its own rich-text XML.
                    padded = fitted + " " if fitted.startswith("<r>") and fitted.endswith("</r>") else fitted
                    sheet.write_string(number, column, padded, bold if number == 0 else None)
                elif isinstance(cell, int | float):
                    sheet.write_number(number, column, cell)


WRITERS = {".csv": write_csv, ".xlsx": write_xlsx}
