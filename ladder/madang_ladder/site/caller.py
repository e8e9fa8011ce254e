"""Who makes a request, and what they may do on the site and in each course. All powers are decided here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from madang_ladder.errors import DeniedError, TokenError
from madang_ladder.names import HOUSE
from madang_ladder.store.lookup import Course

ROLES: Sequence[str] = ("author", "staff", "admin")
"""Each role may do all that the roles before it may."""
COURSE_ROLES: Mapping[str, str] = {"author": "student", "staff": "staff", "admin": "organiser"}
"""What each role is called within a course."""


class Owner(NamedTuple):
    id: int
    name: str


@dataclass(frozen=True)
class Membership:
    role: str
    owner: Owner
    """Whom the person acts for in that course: their team, or else themselves."""


@dataclass(frozen=True)
class Caller:
    """Where a method takes a course, None stands for the part of the site that is in no course."""

    user_id: int = 0
    name: str = ""
    role: str = ""
    """The caller's role on the site. Empty for an anonymous caller."""
    token_id: str = ""
    """Empty if the caller is anonymous, or signed in without a token."""
    courses: Mapping[int, Membership] = field(default_factory=dict, hash=False)
    """By course id."""

    def sees(self, course: Course | None) -> bool:
        return not course or not course.private or self.role == "admin" or course.id in self.courses

    def role_in(self, course: Course | None) -> str:
        if course and self.role != "admin" and course.id in self.courses:
            return self.courses[course.id].role
        return self.role if self.sees(course) else ""

    def has(self, role: str, course: Course | None = None) -> bool:
        return _covers(self.role_in(course), role)

    def has_somewhere(self, role: str) -> bool:
        return self.has(role) or any(_covers(membership.role, role) for membership in self.courses.values())

    def require(self, role: str, course: Course | None = None) -> None:
        if not self.role:
            raise TokenError("This needs a token. Pass --token, or run: madang login")
        if self.has(role, course):
            return
        if course:
            who = "the staff and organisers" if role == "staff" else "the organisers"
            raise DeniedError(f"Only {who} of {course.name} may do this.")
        who = "staff or an admin" if role == "staff" else "an admin"
        raise DeniedError(f"Only {who} may do this, and {self.name} has the role {self.role}.")

    def require_somewhere(self, role: str) -> None:
        """For a request whose course is not known yet, or that spans all the caller's courses."""
        if not self.has_somewhere(role):
            self.require(role)

    def reads_work_in(self, course: Course | None) -> bool:
        """Whether the caller may read others' code and logs there. Site-wide staff may not."""
        return self.role == "admin" or bool(course and course.id in self.courses and self.has("staff", course))

    def may_enter(self, course: Course | None) -> bool:
        return not course or course.id in self.courses or self.role == "admin" or self.name == HOUSE

    def owner_in(self, course: Course | None) -> Owner:
        """The owner whose bots the caller enters in that course."""
        membership = self.courses.get(course.id) if course else None
        return membership.owner if membership else Owner(self.user_id, self.name)

    @property
    def owners(self) -> dict[int, str]:
        """By id, all the owners that the caller acts for: their own user, and their team in each course."""
        return {self.user_id: self.name} | dict(membership.owner for membership in self.courses.values())

    def as_viewer(self) -> "Caller":
        """A nameless caller with the same roles, for a page that is rendered once for many."""
        seen = {key: Membership(self.courses[key].role, Owner(0, "")) for key in sorted(self.courses)}
        return Caller(role=self.role, courses=seen)


def _covers(held: str, wanted: str) -> bool:
    return held in ROLES[ROLES.index(wanted) :]
