"""Tables as spreadsheet programs write them and read them: CSV and xlsx."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from madang.errors import UsageError
from madang_ladder.names import name_key
from madang_ladder.saved_text import read_text

MAX_ROWS = 20_000
MAX_COLUMNS = 200
MAX_SHEETS = 20
MAX_UNPACKED_BYTES = 32 << 20

_MAX_HEADING = 200
_XLS, _XLSX = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Where Excel splits at semicolons, it takes no notice of the quotes around a comma file's cell.
_INNER_FORMULA = re.compile(r'([;\t\r\n])(?=[ "]*[=+\-@])')


class Row(NamedTuple):
    line: int
    cells: list[str]


class TableReading(NamedTuple):
    rows: list[Row]
    """Those that are not empty."""
    fault: UsageError | None
    """What ended the reading early. It matters only if this reading turns out to be the right one."""


def write_csv(header: Sequence[str], rows: Iterable[Sequence[str | int | float | None]]) -> bytes:
    """CSV with the byte-order mark by which Excel knows UTF-8. Text that could run as a formula gets a `'` first."""
    out = io.StringIO()
    csv.writer(out).writerows([_defused(cell) for cell in row] for row in (header, *rows))
    return out.getvalue().encode("utf-8-sig", "replace")


def _defused(cell: str | int | float | None) -> str | int | float | None:
    if not isinstance(cell, str):
        return cell
    return ("'" if _FORMULA.match(cell) else "") + _INNER_FORMULA.sub(r"\1'", cell)


def heading_key(cell: str) -> str:
    """A heading in lower case, without spaces, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", name_key(cell[:_MAX_HEADING]))


def is_workbook(data: bytes) -> bool:
    return data.startswith((_XLS, _XLSX))


def readings(data: bytes, filename: str, encoding: str | None = None) -> list[TableReading]:
    """The tables that the file may hold: a workbook's visible sheets, or the text split at each usual delimiter."""
    if data.startswith(_XLS):
        raise UsageError(f"{filename} is an old .xls file, or has a password. Save it as .xlsx or CSV, without one.")
    if data.startswith(_XLSX):
        return [_read(sheet, filename) for sheet in _sheets(data, filename)]
    text = read_text(data, filename, encoding)
    return [_read(_split(text, delimiter, filename), filename) for delimiter in _DELIMITERS]


def _read(rows: Iterable[Row], filename: str) -> TableReading:
    kept: list[Row] = []
    try:
        for row in rows:
            if any(cell.strip() for cell in row.cells):
                if len(kept) == MAX_ROWS:
                    raise UsageError(f"{filename} has more than {MAX_ROWS:,} rows. Split it up.")
                kept.append(row)
    except UsageError as fault:
        return TableReading(kept, fault)
    return TableReading(kept, None)


def _split(text: str, delimiter: str, filename: str) -> Iterator[Row]:
    # Spaces after a closing quote are harmless, but strict reading, which finds a quote left open, refuses them.
    text = re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise UsageError(f"{filename}, line {line}: a cell is far too long. Is a quote left open?") from None
        raise UsageError(
            f'{filename}, line {line}: a quote (") is not closed at the end of its cell. Close it or remove it.'
        ) from None


def _sheets(data: bytes, filename: str) -> list[list[Row]]:
    """The sheet that was showing when the workbook was saved comes first."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"{filename} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            visible.sort(key=lambda sheet: sheet is not book.active)
            return [list(_sheet_rows(sheet, filename)) for sheet in visible[:MAX_SHEETS]]
    except UsageError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise.
        raise UsageError(
            f"{filename} is damaged, or is not an Excel workbook. Save it again as .xlsx or CSV."
        ) from None


def _sheet_rows(sheet: Any, filename: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        if line > 1 << 20:
            raise UsageError(f"{filename} has more rows than Excel allows. Save it as CSV.")
        if any(cell.value is not None for cell in cells[:MAX_COLUMNS]):
            yield Row(line, [_shown(cell) for cell in cells[:MAX_COLUMNS]])


def _shown(cell: Any) -> str:
    """A student number is often a number cell, whose format holds its leading zeros. 10% is stored as 0.1."""
    value = cell.value
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{value * 100:g}%"
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
