"""Reads text as editors and shells save it."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    """The Unicode encoding of a file that begins with these bytes. Windows PowerShell's `>` writes UTF-16."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32, with or without a byte-order mark. Raises `UnicodeDecodeError` for anything else."""
    return data.decode(encoding_of(data[:4]))
