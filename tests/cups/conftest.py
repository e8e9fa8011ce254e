import pytest

from tests.support.cups import CupStage


@pytest.fixture
async def stage(tmp_path, request):
    on_postgres = getattr(request, "param", "") == "postgresql"
    database = request.getfixturevalue("postgres").new_database() if on_postgres else None
    async with CupStage(tmp_path, database=database) as stage:
        yield stage
