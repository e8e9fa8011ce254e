import pytest

from tests.support.cups import CupStage


@pytest.fixture
async def stage(tmp_path, database):
    async with CupStage(tmp_path, database=database) as stage:
        yield stage
