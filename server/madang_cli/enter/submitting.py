"""Packs a bot, uploads it and follows its check."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

import grpc

from madang import archive, files
from madang.errors import MadangError, UsageError, unknown
from madang.params import split_params
from madang.v1 import submissions_pb2 as pb
from madang_arena import programs
from madang_cli.common.ladder_client import Remote
from madang_cli.common.terminal import note, progress, say

_CHUNK = 256 * 1024
_PATIENCE_SECONDS = 120
_STAGES = {"building": "Building.", "playing": "Playing a short unrated check."}


def upload(remote: Remote, source: Path, name: str, ladders: Sequence[str], candidate: bool) -> pb.BotVersion:
    if not source.exists():
        if split_params(str(source))[1]:
            raise UsageError("An upload has no @. Put its parameters below [params] in its folder's madang.toml.")
        raise unknown("file or folder", str(source), map(str, source.parent.glob("[!.]*")))
    with tempfile.TemporaryDirectory(prefix="madang-") as scratch:
        zipped = Path(scratch, "bot.zip")
        packed = _pack(remote, source, zipped)
        header = pb.SubmitRequest.Header(bot=name, ladders=ladders, size=packed.size, candidate=candidate)
        with progress("Uploading (KB)", packed.size // 1024) as show:

            def parts() -> Iterator[pb.SubmitRequest]:
                yield pb.SubmitRequest(header=header)
                with zipped.open("rb") as file:
                    while chunk := file.read(_CHUNK):
                        yield pb.SubmitRequest(chunk=chunk)
                        show(file.tell() // 1024)

            received = _send(remote, parts())
    if received.sha256 != packed.sha256:
        raise MadangError(f"Version {received.version} was damaged on its way to the server. Submit it again.")
    return received


def _send(remote: Remote, parts: Iterator[pb.SubmitRequest]) -> pb.BotVersion:
    try:
        return remote.Submit(parts).version
    except grpc.RpcError as error:
        lost = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
        if not lost or (error.details() or "").endswith("."):  # The server's own refusals are sentences.
            raise
        raise MadangError("The upload broke off. Submit it again, unless it is listed by: madang versions") from None


def _pack(remote: Remote, source: Path, out: Path) -> archive.Packed:
    server = remote.GetLimits(pb.GetLimitsRequest())
    limits = archive.Limits(server.upload_bytes, server.unpacked_bytes, server.upload_files)
    if "machine" not in server.limits and server.refused:
        note(f"{server.refused} Any libraries are fetched for an x86-64 Linux with this machine's Python.", "yellow")
    return programs.pack(source, out, programs.Target.of_server(server.limits), limits, note)


def follow(remote: Remote, version: pb.BotVersion) -> pb.BotVersion:
    """Shows the check until it ends, through a restart of the server too."""
    told, shown, heard_at = "", "", time.monotonic()
    while True:
        log = ""
        try:
            for news in remote.WatchVersion(pb.WatchVersionRequest(bot=version.bot, version=version.version)):
                version, log, heard_at = news.version, log + news.log, time.monotonic()
                if (stage := _stage(version)) not in ("", told):
                    note(told := stage)
                if len(log) > len(shown):
                    note("\n".join(f"  {line}" for line in log[len(shown) :].splitlines()), "dim")
                    shown = log
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            if told != (away := "The server is away. The upload is safe; waiting for it to come back."):
                note(told := away, "yellow")
                heard_at = time.monotonic()
            if time.monotonic() - heard_at > _PATIENCE_SECONDS:
                raise MadangError("The server is still away. To see how the check ended: madang versions") from None
            time.sleep(1)
        else:
            return version


def _stage(version: pb.BotVersion) -> str:
    if version.status != "queued":
        return _STAGES.get(version.status, "")
    return f"Queued{f' behind {version.ahead} more' if version.ahead else ''}. {version.reason}".strip()


def receipt(version: pb.BotVersion) -> str:
    when = local_time(version.submitted_at)
    return f"Received {version.bot} version {version.version} at {when}\nSHA-256 {version.sha256}"


def conclude(version: pb.BotVersion, candidate: bool, quiet: bool) -> None:
    """Raises `MadangError` unless the version ended as its author wanted."""
    name, number = version.bot.partition("/")[2], version.version
    if version.status == "failed":
        raise MadangError(f"Version {number} failed its check, so it is not made active. {version.reason}")
    if quiet:
        return
    if version.active_in:
        say(f"Passed. Version {number} now plays in {', '.join(version.active_in)}. {version.reason}".strip(), "green")
    elif candidate:
        say(f"Passed. Try it: madang challenge {name} house:basic. To have it play: madang activate {name} {number}")
    else:
        say(f"Passed, but it is not active. {version.reason}", "yellow")
    for ladder in version.late_in:
        say(f"It came after the deadline of {ladder}, so it is marked late.", "yellow")


def local_time(iso_time: str) -> str:
    return datetime.fromisoformat(iso_time).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")


def download(responses: Iterator[pb.DownloadVersionResponse], out: Path | None) -> Path:
    version = next(responses).version
    out = out or Path(f"{Path(version.bot).name}-{version.version}.zip")
    try:
        file = out.open("xb")
    except FileExistsError:
        raise UsageError(f"{out} exists. Name another file with --out.") from None
    try:
        with files.naming(out), file, progress("Downloading (KB)", version.size // 1024) as show:
            for response in responses:
                file.write(response.chunk)
                show(file.tell() // 1024)
    except BaseException:
        out.unlink()
        raise
    return out
