"""`madang health`, gRPC's health service and /healthz agree."""

import httpx
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.support.commands import wait_for
from tests.support.services import Postgres, free_port
from tests.support.site import Site

pytestmark = pytest.mark.long


def test_all_say_down_while_the_database_is_stopped_and_up_when_it_is_back(tmp_path):
    with Postgres() as postgres, Site(tmp_path, "--database", postgres.url) as site:
        watch = HealthStub(site.channel).Watch(HealthCheckRequest(), timeout=100)
        assert next(watch).status == HealthCheckResponse.SERVING
        postgres.kill()
        assert next(watch).status == HealthCheckResponse.NOT_SERVING
        assert httpx.get(f"{site.web}/healthz", trust_env=False).status_code == 503
        assert "Its database does not answer" in site.run("health", status=1).stderr
        postgres.start()
        assert httpx.get(f"{site.web}/healthz", trust_env=False).status_code == 200
        assert "is serving" in site.run("health").stdout
        assert next(watch).status == HealthCheckResponse.SERVING
        watch.cancel()


def test_an_arena_without_its_ladder_is_not_serving(tmp_path):
    site = Site(tmp_path, env={"MADANG_HOST_TOKEN": "a host token for this test"})
    site.address, site.admin_token = f"127.0.0.1:{site.port}", "none"
    try:
        arena = site.spawn(
            "serve",
            "--only",
            "arena",
            "--data",
            site.data,
            "--port",
            site.port,
            "--ladder-address",
            f"127.0.0.1:{free_port()}",
        )
        wait_for(lambda: "ladder is not running" in site.run("health", status=1).stderr, arena.output)
    finally:
        site.__exit__()
