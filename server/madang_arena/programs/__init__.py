"""From what an author hands in to a process that can be started.

`load` does it all on the author's machine. The server takes the same steps itself, to build in its sandbox: `repair` a
copy of the folder, `detect` its recipe, make the folder `OUTPUT` in it, and run the recipe's commands there.
`pack` makes the zip that goes from the one to the other.
"""

from madang_arena.dependencies import Target
from madang_arena.languages.recipe import OUTPUT, Recipe
from madang_arena.programs.detection import detect
from madang_arena.programs.loader import Program, load
from madang_arena.programs.packing import pack
from madang_arena.programs.sources import repair

__all__ = ["OUTPUT", "Program", "Recipe", "Target", "detect", "load", "pack", "repair"]
