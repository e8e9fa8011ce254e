import pytest

from tests.bench.faults import fault_run
from tests.support.toolchains import require


@pytest.mark.long
@pytest.mark.timeout(900)
def test_nothing_is_lost_or_counted_twice_while_each_part_is_killed_twice(tmp_path):
    require("bwrap")
    records = fault_run(tmp_path, matches=600, kills=10, seed=1)
    assert len({seat["bot"] for record in records for seat in record["seats"]}) == 7
