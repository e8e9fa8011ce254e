"""The ladder's end of the link to the arena."""

import asyncio
import hmac
from collections.abc import AsyncIterator

import grpc

from madang.v1 import host_pb2 as pb
from madang_ladder.actions import accounts, entries
from madang_ladder.dispatch.dispatcher import Link
from madang_ladder.errors import TokenError
from madang_ladder.rpc.calls import Context, Service, bearer, refusals
from madang_ladder.rpc.files import chunks_of
from madang_ladder.site import Site
from madang_ladder.uploads.archives import archive_path


class HostService(Service):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._outbox: asyncio.Queue[pb.HostResponse | grpc.StatusCode] | None = None

    def close(self) -> None:
        """Ends the link, once all that is owed has been sent."""
        if self._outbox:
            asyncio.get_running_loop().call_soon(self._outbox.put_nowait, grpc.StatusCode.UNAVAILABLE)

    async def Admit(self, request: pb.AdmitRequest, context: Context) -> pb.AdmitResponse:
        async with refusals(context):
            self._check_host(context)
            return await asyncio.to_thread(self._admit, request)

    async def Host(self, frames: AsyncIterator[pb.HostRequest], context: Context) -> AsyncIterator[pb.HostResponse]:
        async with refusals(context):
            self._check_host(context)
        frames = aiter(frames)
        first = await anext(frames, None)
        if first is None or not first.HasField("hello"):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The first frame must hold a HostHello.")
        if self._outbox:
            self._outbox.put_nowait(grpc.StatusCode.ABORTED)
        outbox = self._outbox = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def send(frame: pb.HostResponse) -> None:
            loop.call_soon_threadsafe(outbox.put_nowait, frame)

        link = Link(send)
        self.site.dispatcher.hear(link, first)
        self.site.live.linked(link)
        reader = asyncio.create_task(self._read(link, frames))
        reader.add_done_callback(lambda _: outbox.put_nowait(grpc.StatusCode.OK))
        try:
            await context.send_initial_metadata(())
            while isinstance(frame := await outbox.get(), pb.HostResponse):
                yield frame
        finally:
            reader.cancel()
            self.site.dispatcher.hear(link, None)
        if frame != grpc.StatusCode.OK:
            replaced = frame == grpc.StatusCode.ABORTED
            await context.abort(frame, "Another arena has linked." if replaced else "The ladder is stopping.")

    async def FetchArchive(
        self, request: pb.FetchArchiveRequest, context: Context
    ) -> AsyncIterator[pb.FetchArchiveResponse]:
        async with refusals(context):
            self._check_host(context)
            async for chunk in chunks_of(archive_path(self.site.settings.data, request.archive)):
                yield pb.FetchArchiveResponse(chunk=chunk)

    def _check_host(self, context: Context) -> None:
        token = self.site.settings.host_token
        if not token or not hmac.compare_digest(bearer(context).encode(), token.encode()):
            raise TokenError("The host token is wrong. The arena and the ladder must be given the same one.")

    def _admit(self, request: pb.AdmitRequest) -> pb.AdmitResponse:
        caller = accounts.authenticate(self.site, request.token)
        bot, ladders = entries.admit(self.site, caller, request.hello.bot, request.hello.ladders)
        return pb.AdmitResponse(bot=bot, ladders=ladders, token_id=caller.token_id)

    async def _read(self, link: Link, frames: AsyncIterator[pb.HostRequest]) -> None:
        async for frame in frames:
            for progress in frame.progress:
                self.site.live.hear(progress)
            if frame.outcomes or frame.presence or frame.checks or frame.draining:
                self.site.dispatcher.hear(link, frame)
