import pytest

from tests.support.scripted_arena import Stage


@pytest.fixture
async def stage(tmp_path, database):
    async with Stage(tmp_path, database=database) as stage:
        yield stage
