"""MetricsService: takes the arena's report."""

from madang.v1 import metrics_pb2 as pb
from madang_ladder.errors import TokenError
from madang_ladder.rpc.calls import Context, Service, bearer, refusals


class MetricsService(Service):
    async def ReportMetrics(self, request: pb.ReportMetricsRequest, context: Context) -> pb.ReportMetricsResponse:
        async with refusals(context):
            if not self.is_host_token(bearer(context)):
                raise TokenError("Only the arena reports metrics.")
        self.site.metrics.hear_arena(request.text)
        return pb.ReportMetricsResponse()
