"""MetricsService: takes the arena's report."""

from madang.v1 import metrics_pb2 as pb
from madang_ladder.rpc.calls import Service, refusals
from madang_net.rpc import Context


class MetricsService(Service):
    async def ReportMetrics(self, request: pb.ReportMetricsRequest, context: Context) -> pb.ReportMetricsResponse:
        async with refusals(context):
            self.require_host(context)
        self.site.metrics.hear_arena(request.text)
        return pb.ReportMetricsResponse()
