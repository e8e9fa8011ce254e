"""The file from which `madang tune` resumes."""

import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from madang import files
from madang.errors import UsageError, quoted
from madang_arena.lab.tuning import TuningHistory
from madang_cli.common.flags import seed_or_random

_MAX_BYTES = 100_000_000
_SECONDS_BETWEEN_SAVES = 20


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass
class _State:
    format: Literal["madang-tune/1"]
    question: dict[str, Any]
    """The settings that must not change when a search resumes. The keys are their names in messages."""
    history: TuningHistory


_ADAPTER = TypeAdapter(_State)


class StateFile:
    def __init__(self, path: Path | None, question: dict[str, Any], seed: str | None) -> None:
        """Without a `path` it is a temporary file, which outlasts only a run that was cut short."""
        self.path = path or Path(tempfile.gettempdir()) / f"madang-tune-{secrets.token_hex(4)}.json"
        self.is_temporary = path is None
        self._state = _State("madang-tune/1", question, TuningHistory(seed_or_random(seed)))
        if self.path.exists():
            self._state = _read(self.path, question, seed)
        self.history = self._state.history
        self._saved_at = time.monotonic()

    def save(self) -> None:
        with files.replacing(self.path) as file:
            file.write(_ADAPTER.dump_json(self._state))
        self._saved_at = time.monotonic()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()


def _read(path: Path, question: dict[str, Any], seed: str | None) -> _State:
    refusal = UsageError(f"{path} is not a file that madang tune saved, or it is damaged. Choose another --state.")
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise refusal
    try:
        state = _ADAPTER.validate_json(path.read_bytes())
    except ValidationError:
        raise refusal from None
    saved = state.question | {"--seed": state.history.seed}
    for name, value in (question | ({} if seed is None else {"--seed": seed})).items():
        if saved.get(name) != value:
            raise UsageError(
                f"{path} is from a search with other settings ({name}: {quoted(str(saved.get(name)))}). "
                "Repeat that command, or choose another --state."
            )
    if not state.history.fits([text.partition("=")[0] for text in question["--param"]]):
        raise refusal
    return state
