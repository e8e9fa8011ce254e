"""The server's own log, on standard error, as text or as JSON lines. Secrets are struck out of both."""

import json
import logging
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

_HIDDEN = "***"
_SECRETS = re.compile(
    r"(mdg_)[0-9a-f]{8,}|(bearer )[\w.~+/=-]{16,}|((?:password|link)=)[^\s&]+|(://[^\s/:@]*:)\S+(?=@)", re.IGNORECASE
)
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


@dataclass(frozen=True)
class LogSettings:
    format: str = "text"
    level: str = "warning"
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Secrets to strike out by their exact text. Users' tokens and passwords in URLs are found by their form."""


class Formatter(logging.Formatter):
    def __init__(self, settings: LogSettings, process: str) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._settings, self._process = settings, process

    def format(self, record: logging.LogRecord) -> str:
        if self._settings.format != "json":
            return self._hide(super().format(record))
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": self._process,
            "logger": record.name,
            "message": record.getMessage(),
        }
        fields |= {name: str(value) for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return json.dumps({name: self._hide(value) for name, value in fields.items()})

    def _hide(self, text: str) -> str:
        for secret in filter(None, self._settings.secrets):
            text = text.replace(secret, _HIDDEN)
        return _SECRETS.sub(lambda found: found[found.lastindex or 0] + _HIDDEN, text)


def start_logging(settings: LogSettings, process: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings, process))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in ("madang_arena", "madang_ladder", "madang_cli"):  # Libraries would log each query and request.
        logging.getLogger(package).setLevel(settings.level.upper())
