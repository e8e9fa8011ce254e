"""Checks a page with axe-core."""

from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 800}


# The themes differ only in colours, so the dark one needs only these rules.
_OPTIONS = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}


def serious_faults(page, schemes=("light", "dark")):
    """The serious and critical faults of the page as it stands, in words."""
    faults = []
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options={"resultTypes": ["violations"], **_OPTIONS[scheme]}).response["violations"]
        faults += [
            f"{page.url} {scheme} {fault['id']} {node['target']}: {node['failureSummary']}"
            for fault in found
            for node in fault["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    return faults
