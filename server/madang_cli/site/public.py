"""The site's addresses as its users know them, for links and for the commands that pages show."""

import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from madang.endpoint import DEFAULT_PORT, Endpoint
from madang.errors import UsageError, quoted
from madang_arena.serving.server import join_address

EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Public:
    url: str = ""
    address: str = ""

    def __post_init__(self) -> None:
        if self.address:
            Endpoint(self.address)
        if self.url and not _is_origin(self.url):
            raise UsageError(
                f"--public-url {quoted(self.url)} must be like https://madang.example.org or http://HOST:8000, "
                "with no path."
            )

    def address_for_bots(self, host: str, port: int | None, tls: bool) -> str:
        """`port` is the arena's, if it runs here. Empty if there is no telling."""
        if self.address:
            return self.address
        url = urlsplit(self.url)
        if url.scheme == "https" and not (tls and port):  # A proxy serves that URL, and takes bots there too.
            return f"https://{url.netloc}"
        if not (port or self.url):
            return ""
        name = url.hostname or (socket.gethostname() if host in EVERY_ADDRESS else host)
        return ("https://" if tls else "") + join_address(name, port or DEFAULT_PORT)


def _is_origin(text: str) -> bool:
    try:
        Endpoint(text)
    except UsageError:
        return False
    return text.startswith(("http://", "https://")) and not any(c in text for c in "?#@ ")
