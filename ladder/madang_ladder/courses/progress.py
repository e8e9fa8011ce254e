"""How each ladder of a course stands for one person: their deadline, their bots and their points."""

from dataclasses import dataclass

from madang_ladder.contests import entries, grades, ladders, seasons
from madang_ladder.contests.entries import EntryStatus
from madang_ladder.contests.grades import OwnMarks
from madang_ladder.contests.ladders import LadderStatus
from madang_ladder.courses.catalogue import CourseStatus
from madang_ladder.site import Caller, Site
from madang_ladder.store.lookup import Season
from madang_ladder.uploads import versions
from madang_ladder.uploads.versions import VersionStatus


@dataclass(frozen=True)
class Progress:
    status: LadderStatus
    season: Season
    """The ladder's newest season. It is never a final, since only the season has a deadline."""
    extension: float | None
    """The person's own deadline, if it is later than the season's."""
    entries: list[EntryStatus]
    upload: VersionStatus | None
    """The person's newest upload for this ladder."""
    marks: OwnMarks | None

    @property
    def due(self) -> float | None:
        return self.extension or self.season.deadline

    @property
    def late_until(self) -> float | None:
        """None if their extension outlasts the late window."""
        until = self.season.late_until
        return until if until and self.due and until > self.due else None

    def takes_bots(self, now: float) -> bool:
        last = self.late_until or self.due
        return self.season.closed_at is None and (last is None or now <= last)


def progress_in(site: Site, caller: Caller, course: CourseStatus) -> list[Progress]:
    """The caller's progress in each ladder. Ladders that still take the caller's bots come first, by deadline."""
    uploads = versions.list_versions(site, caller) if course.owner else []
    found = []
    for ladder in course.ladders:
        newest = seasons.list_seasons(site, caller, ladder.name)[-1]
        extension, deadline = newest.extensions.get(course.owner), newest.season.deadline
        entered = entries.list_entries(site, caller, ladder.name) if course.owner else []
        sent = (one for one in uploads if one.version.owner == course.owner and ladder.name in one.ladders)
        found.append(
            Progress(
                status=ladders.get_ladder(site, caller, ladder.name),
                season=newest.season,
                extension=extension if extension and deadline and extension > deadline else None,
                entries=[one for one in entered if one.version.owner == course.owner and one.status != "withdrawn"],
                upload=next(sent, None),
                marks=grades.own_marks(site, caller, ladder.name),
            )
        )
    return sorted(found, key=lambda one: (not one.takes_bots(site.now()), one.due or float("inf")))
