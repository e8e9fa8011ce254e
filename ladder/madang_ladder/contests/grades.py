"""A result for each person on the roster of a ladder's course, or on the site's own if it has no course."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, select, update

from madang.errors import UsageError, quoted
from madang_ladder.contests import deadlines, results
from madang_ladder.contests.marks import Marker, Marks
from madang_ladder.house_setting import read_item
from madang_ladder.names import HOUSE, name_key
from madang_ladder.rubric import Rubric, number, read_rubric
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import Board, Standing
from madang_ladder.store.lookup import Ladder, Season
from madang_ladder.store.schema import ladders, people, users


@dataclass(frozen=True)
class Grade:
    name: str
    id: str
    email: str
    team: str
    owner: str
    is_on_roster: bool = True
    platform_columns: dict[str, str] = field(default_factory=dict)
    standing: Standing | None = None
    """The standing of the owner's best ranked bot. Under a rubric, it is that of the bot with the most points."""
    against: dict[str, float] = field(default_factory=dict)
    marks: Marks | None = None


@dataclass(frozen=True)
class Gradebook:
    ladder: Ladder
    board: Board
    rubric: Rubric | None
    grades: list[Grade]

    @property
    def house(self) -> list[str]:
        return sorted(one.version.bot for one in self.board.standings if one.version.owner == HOUSE)


@dataclass(frozen=True)
class OwnMarks:
    ladder: Ladder
    season: Season
    rubric: Rubric
    bot: str
    """Empty if the caller has none on the leaderboard."""
    marks: Marks


def gradebook(
    site: Site, caller: Caller, ladder_name: str, season: str = "", rubric: Rubric | None = None
) -> Gradebook:
    """A row for each student on the roster, then one for each owner on the board who is not on it.

    Without `rubric`, the ladder's own is used, if it has one.
    """
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "staff")
        rubric = rubric or _kept_rubric(db, ladder)
    ladder, board = results.leaderboard(site, caller, ladder_name, season, fresh=True)
    with site.database.read() as db:
        grading = _Grading(db, ladder, board, rubric)
    found = []
    for row in grading.rows:
        standing, marks = grading.best(row.owner)
        met = results.head_to_head(board, standing.version.id) if standing else []
        against = {other.version.bot: result.score for other, result in met if other.version.owner == HOUSE}
        found.append(replace(row, standing=standing, against=against, marks=marks))
    return Gradebook(ladder, board, rubric, found)


def own_marks(site: Site, caller: Caller, ladder_name: str, season: str = "") -> OwnMarks | None:
    """Where the caller stands against the ladder's rubric. None if it has none."""
    with site.database.read() as db:
        if not (rubric := _kept_rubric(db, access.find_ladder(db, caller, ladder_name))):
            return None
    ladder, board = results.leaderboard(site, caller, ladder_name, season)
    with site.database.read() as db:
        grading = _Grading(db, ladder, board, rubric)
    standing, marks = grading.best(grading.graded_owner(caller.owner_in(ladder.course).name, caller.name))
    assert marks
    return OwnMarks(ladder, board.season, rubric, standing.version.bot if standing else "", marks)


def set_rubric(site: Site, caller: Caller, ladder_name: str, rubric: Rubric | None) -> None:
    with site.database.write() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "admin")
        if rubric:
            house = [f"{HOUSE}/{read_item(text).name}" for text in ladder.settings.house]
            check_rubric(rubric, house, ladder.settings.rating)
        db.execute(update(ladders).where(ladders.c.id == ladder.id).values(rubric=rubric.text if rubric else None))
        rules = "; ".join(f"{rule.text}: {rule.worth}" for rule in rubric.rules) if rubric else ""
        details = f"{ladder.name}: up to {number(rubric.possible)} points ({rules})" if rubric else ladder.name
        site.log(db, caller, "rubric set" if rubric else "rubric remove", details, ladder.course)


def check_rubric(rubric: Rubric, house: Sequence[str], rating: str) -> None:
    """Refuses a rule that no bot could meet on a ladder with these house bots and this rating."""
    for rule in rubric.rules:
        if rule.baseline and f"{HOUSE}/{rule.baseline}" not in map(name_key, house):
            theirs = ", ".join(bot.partition("/")[2] for bot in house) or "none"
            raise UsageError(
                f"The rule {quoted(rule.text)} names no house bot of this ladder, which has: {theirs}. "
                "Fix the rubric, or add the bot with: madang ladder edit --house"
            )
        if rule.kind == "score" and rating != "score":
            raise UsageError(f"The rule {quoted(rule.text)} needs a ladder with --rating score. Use beats or top.")


def _kept_rubric(db: Connection, ladder: Ladder) -> Rubric | None:
    text = db.scalar(select(ladders.c.rubric).where(ladders.c.id == ladder.id))
    return read_rubric(text.encode()) if text else None


class _Grading:
    """Who is graded on one leaderboard, and by which bot."""

    def __init__(self, db: Connection, ladder: Ladder, board: Board, rubric: Rubric | None) -> None:
        self._by_owner = defaultdict[str, list[Standing]](list)
        for standing in sorted(board.standings, key=lambda standing: not standing.matches):
            self._by_owner[standing.version.owner].append(standing)
        self.rows = self._rows(db, ladder)
        students = {row.owner for row in self.rows if row.is_on_roster or not ladder.course}
        self._marker = Marker(rubric, board, students) if rubric else None
        ids = [standing.version.id for standing in board.standings]
        self._late = deadlines.late_seconds(db, ladder, board.season, ids) if rubric else {}

    def graded_owner(self, owner: str, account: str | None) -> str:
        """The owner whose result grades this person.

        Somebody who played this ladder before joining a team keeps that result.
        """
        return account if account and owner not in self._by_owner and account in self._by_owner else owner

    def best(self, owner: str) -> tuple[Standing | None, Marks | None]:
        standings = self._by_owner.get(owner, [])
        if not self._marker:
            return next(iter(standings), None), None
        marked = [(one, self._marker.marks(one, self._late.get(one.version.id, 0))) for one in standings]
        return max(marked, key=lambda pair: pair[1].points) if marked else (None, self._marker.marks(None))

    def _rows(self, db: Connection, ladder: Ladder) -> list[Grade]:
        account = users.alias()
        joined = people.join(users, users.c.id == people.c.user_id).outerjoin(
            account, account.c.id == people.c.account_id
        )
        query = select(people, users.c.name.label("owner"), account.c.name.label("account")).select_from(joined)
        course_id = ladder.course.id if ladder.course else None
        roster = db.execute(query.where(people.c.course_id == course_id).order_by(people.c.id)).all()
        rows = [
            Grade(
                name=person.name,
                id=person.roster_id,
                email=person.email,
                team=person.team,
                owner=self.graded_owner(person.owner, person.account),
                platform_columns=json.loads(person.platform_columns),
            )
            for person in roster
            if person.role == "author" and not person.dropped
        ]
        listed = {HOUSE, *(name for person in roster for name in (person.owner, person.account))}
        return rows + [
            Grade(owner, "", "", "", owner, is_on_roster=False)
            for owner, standings in self._by_owner.items()
            if owner not in listed and standings[0].version.kind != "erased"
        ]
