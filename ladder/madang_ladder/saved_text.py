"""Reads organisers' text files, in Unicode or in the older encodings that Excel and Notepad still write."""

import re
import unicodedata

from madang.errors import UsageError
from madang.text import decode, encoding_of

_FOREIGN = re.compile(r"[^\x00-\x7f]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
# What Western text does not hold, but other encodings look like when they are read as Western.
_NOT_WESTERN = re.compile(
    r"""
    [^\x00-\x7f]{4} | (?<!\w)[\xc0-\xff]{2,}(?!\w)           # a word with no plain letter
    | [a-z][\xc0-\xdeŠŽŒŸ]                                   # a capital with an accent inside a word
    | [ƒ†‡‰¤¦¨¬¯÷\xb8\u02c6\u02dc]                           # signs that nobody types
    | [a-z][¢£¥§©±³µ¶¹¼½¾„\u201a\u2039\u203a]+[a-z] | [£¥][a-z]  # a sign in a letter's place
    | [ÃÂ][\x80-\xbf]                                        # a piece of UTF-8
    """,
    re.VERBOSE,
)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # Comes along with text that is copied from a page or a chat.
_MOSTLY = 0.8


def read_text(data: bytes, filename: str) -> str:
    """The file's text, composed (NFC) and with plain line ends. An encoding that is unclear is refused."""
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        encoding = encoding_of(data[:4])
        legacy = (_korean(data) or _western(data)) if encoding == "utf-8-sig" else None
        if legacy is None:
            before = error.object[: error.start].decode(encoding, "replace")
            raise UsageError(
                f"{filename}, line {len(f'{before}.'.splitlines())}: cannot tell how this text is encoded. "
                "Save the file as UTF-8 (in Excel: CSV UTF-8)."
            ) from None
        text = legacy
    text = re.sub(r"\r*\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise UsageError(f"{filename}, line {line}: {control[0]!a} is not text. Save the file as plain text, in UTF-8.")
    return unicodedata.normalize("NFC", _FENCE.sub("", text))


def _korean(data: bytes) -> str | None:
    """Much else decodes as CP949 too, but into rare syllables and Hanja."""
    try:
        text = data.decode("cp949")
    except UnicodeDecodeError:
        return None
    letters = [char for char in _FOREIGN.findall(text) if char.isalpha()]
    common = sum("가" <= char <= "힣" and min(char.encode("cp949")) > 0xA0 for char in letters)
    return text if letters and common >= _MOSTLY * len(letters) else None


def _western(data: bytes) -> str | None:
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError:
        return None
    return None if _NOT_WESTERN.search(text) else text
