import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.services import Postgres

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MADANG_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.setenv("MADANG_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MADANG_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.long)])
def database(request):
    """The URL of an empty database of each kind. None is SQLite in the data folder."""
    return None if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
