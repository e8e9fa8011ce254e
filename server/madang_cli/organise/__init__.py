"""Commands that organise a contest."""

HEADING = "Organise a contest"
COMMAND_MODULES = (
    "admin",
    "course",
    "cup",
    "grades",
    "invite",
    "ladder",
    "roster",
    "rubric",
    "season",
    "similar",
    "user",
)
