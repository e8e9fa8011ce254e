import pytest

from tests.support.scripted_arena import Stage


@pytest.fixture
async def stage(tmp_path):
    async with Stage(tmp_path) as stage:
        yield stage
