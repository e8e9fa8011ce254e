"""Checks a page with axe-core."""

from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 800}


# The themes differ only in colours, so the dark one needs only these rules.
_OPTIONS = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}

# To make selectors, axe calls `matches` on a form, which a field named "matches" hides.
_RUN = """async (options) => {
  const found = await axe.run({ ...options, resultTypes: ["violations"], selectors: false });
  return found.violations;
}"""


def serious_faults(page, schemes=("light", "dark")):
    """The serious and critical faults of the page as it stands, in words."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    faults = []
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{page.url} {scheme} {fault['id']} {node['html']}: {node['failureSummary']}"
            for fault in page.evaluate(_RUN, _OPTIONS[scheme])
            for node in fault["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    return faults
