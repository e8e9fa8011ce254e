import pytest

from tests.bench.verify_presets import PRESETS, play_and_verify


@pytest.mark.long
@pytest.mark.parametrize(("game", "preset"), PRESETS)
def test_records_of_every_preset_play_again(game, preset):
    """The benchmark, at a tenth of its size."""
    assert play_and_verify(game, preset, 100) == "100 records play again exactly."
