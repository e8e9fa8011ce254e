"""How an open page is changed into its fresh copy."""

import pytest

from madang_ladder.web.assets import STATIC
from tests.support.commands import write

pytestmark = pytest.mark.long

FORM = "<form><p>{0}</p><input name=matches><input type=hidden name=once value={0}></form>"


def test_a_form_with_a_field_named_matches_is_refreshed_and_keeps_its_input(page, tmp_path):
    source = (STATIC / "morph.js").read_text(encoding="utf-8")
    forms = FORM.format("old") + FORM.format("fresh")
    page.goto(
        write(tmp_path / "page.html", f"{forms}<script type=module>{source}window.morph = morph;</script>").as_uri()
    )
    form = page.locator("form").first
    form.locator("[name=matches]").fill("12")
    page.evaluate("morph(...document.forms)")
    assert form.text_content() == "fresh"
    assert [field.input_value() for field in form.locator("input").all()] == ["12", "old"]
