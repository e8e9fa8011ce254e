"""Turns bytes into text, in whichever encoding an editor, a shell or a spreadsheet saved them. chardet tells which."""

import re
from collections.abc import Collection

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# The encodings that Notepad and Excel write around the world. Adding a rarer one makes more short files guessed wrong.
_EUROPEAN = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "iso8859-1", "iso8859-9", "iso8859-15")
_ASIAN = ("cp1255", "cp1256", "cp874", "cp932", "cp949", "euc_kr", "gb18030", "big5hkscs")
USUAL = ("ascii", *UNICODE, *_EUROPEAN, *_ASIAN)
_ASCII_RUN = re.compile(rb"[\t-~]{6,}")


def encoding_of(data: bytes, among: Collection[str] = USUAL) -> str:
    """Python's name for the likeliest encoding. Bytes that are no text count as UTF-8, and fail when decoded."""
    import chardet  # It takes longer to load than the rest of a small bot.

    # Long runs of ASCII would outweigh a few Korean names. An even number of bytes is cut, to keep UTF-16 in step.
    sample = _ASCII_RUN.sub(lambda run: run[0][:2] + run[0][-2 - len(run[0]) % 2 :], data)
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        include_encodings=among,
        no_match_encoding="utf-8",
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, errors: str = "strict") -> str:
    """The text, without its byte-order mark. `errors` is as in `bytes.decode`."""
    return data.decode(encoding_of(data), errors)
