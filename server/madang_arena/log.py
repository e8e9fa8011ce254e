"""A bot's log for one match."""

KEPT_BYTES = 32 * 1024
"""A long log keeps this many bytes of its start, and as many of its end."""


class Log:
    def __init__(self) -> None:
        self._start, self._end = bytearray(), bytearray()
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        room = KEPT_BYTES - len(self._start)
        self._start += data[:room]
        self._end += data[room:][-KEPT_BYTES:]
        del self._end[:-KEPT_BYTES]

    def remark(self, text: str) -> None:
        """Adds a line from Madang to the bot's own output."""
        last = self._end or self._start
        opening = "\n" if last and not last.endswith(b"\n") else ""
        self.write(f"{opening}[madang] {text}\n".encode(errors="replace"))

    def last_line(self) -> str:
        return self.text().strip().rpartition("\n")[2]

    def text(self) -> str:
        cut = self.size - len(self._start) - len(self._end)
        gap = f"\n[madang] {cut:,} bytes were cut here.\n".encode() if cut else b""
        return (self._start + gap + self._end).decode(errors="replace").replace("\0", "")
