"""Unpacks an upload and finds its recipe. It reads what a stranger wrote, and may take long, so it is a process."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from madang import archive
from madang.errors import MadangError
from madang_arena.dependencies.npm import NOT_COMPILED
from madang_arena.hosting.python_imports import find_imports
from madang_arena.programs import OUTPUT, detect, repair

UPLOAD, SOURCE, RESULT = "upload.zip", "source", "prepared.json"
"""Within the working folder."""


def prepare(limits: archive.Limits) -> dict[str, object]:
    source = Path(SOURCE)
    source.mkdir()
    try:
        contents = archive.unpack(Path(UPLOAD), source, limits)
        remarks = [contents.remark, *repair(source)]
        recipe = detect(source)
    except MadangError as error:
        return {"refused": str(error)}
    if recipe.language == "typescript":
        return {"refused": NOT_COMPILED}
    if recipe.build and not (source / OUTPUT).exists():
        (source / OUTPUT).mkdir()
    recipe = replace(recipe, imports=find_imports(source, recipe))
    size = contents.unpacked + 4096 * len(contents.files)
    return {"recipe": recipe.to_json(), "remarks": [remark for remark in remarks if remark], "size": size}


if __name__ == "__main__":
    Path(RESULT).write_text(json.dumps(prepare(archive.Limits(**json.loads(sys.argv[1])))))
