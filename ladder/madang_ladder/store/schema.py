"""The tables. Times are seconds since 1970, in UTC. A change here needs a migration, and a test compares the two."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    func,
    select,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _required(name: str, kind: Any, default: object = None, **more: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default, **more)


def _link(name: str, target: str, nullable: bool = False, **more: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(target), nullable=nullable, **more)


courses = Table(
    "courses",
    metadata,
    _id(),
    _required("name", Text),
    _required("key", Text, unique=True),  # names.name_key
    _required("title", Text, ""),
    _required("description", Text, ""),  # Markdown
    _required("private", Boolean, False),
    _required("timezone", Text, "UTC"),
    _required("team_size", Integer, 0),  # With 0, only organisers form teams, of any size.
    Column("teams_until", Double),  # After this, students cannot change their teams.
    _required("created_at", Double),
)

announcements = Table(
    "announcements",
    metadata,
    _id(),
    _link("course_id", "courses.id", index=True),
    _required("at", Double),
    _required("text", Text),  # Markdown
)

# An owner of bots: one person, or a team. A course's team has no sign-in: its members act for it.
users = Table(
    "users",
    metadata,
    _id(),
    _required("name", Text),
    _required("key", Text, unique=True),  # names.name_key
    _required("role", Text),  # author, staff or admin
    _required("created_at", Double),
    _link("course_id", "courses.id", nullable=True),  # The course that made this user.
    _required("team", Text, ""),  # A team's label in that course. Empty for a person.
    # What a person is known by across courses and at sign-in. No course changes these for somebody it shares.
    _required("email", Text, ""),
    _required("roster_id", Text, ""),
    _required("login", Text, ""),
)

# The rosters: a row for each person in each course. Outside courses, the members of a team share its sign-in.
people = Table(
    "people",
    metadata,
    _id(),
    _link("user_id", "users.id", index=True),  # The owner of their bots: their team, or else their own user.
    _required("name", Text),
    _required("email", Text, ""),
    _required("roster_id", Text, ""),
    _required("team", Text, ""),
    _link("course_id", "courses.id", nullable=True, index=True),
    _link("account_id", "users.id", nullable=True, index=True),  # Their own user. In a course, everybody has one.
    _link("asked_team_id", "users.id", nullable=True),  # The team that they wait to be let into.
    _required("role", Text, "author"),  # In that course: author, staff or admin.
    _required("login", Text, ""),
    _required("platform_columns", Text, "{}"),  # JSON: what its gradebook needs, by `PLATFORM:HEADING`.
    _required("dropped", Boolean, False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),  # Public: it names the token in logs and to the arena.
    _link("user_id", "users.id", index=True),
    _required("hash", Text, unique=True),
    _required("created_at", Double),
    Column("revoked_at", Double),
)

# Signed-in browsers, and one-time links that sign a browser in.
browser_sessions = Table(
    "browser_sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # SHA-256 of the cookie's or the link's secret
    _link("user_id", "users.id", index=True),
    Column("token_id", Text, ForeignKey("tokens.id"), index=True),  # The token that the user signed in with, if any.
    _required("kind", Text),  # link, login or session
    _required("expires_at", Double),
)

# A user's account at an OpenID provider.
identities = Table(
    "identities",
    metadata,
    Column("issuer", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    _link("user_id", "users.id"),
    UniqueConstraint("user_id", "issuer"),
)

invitations = Table(
    "invitations",
    metadata,
    _id(),
    _required("digest", Text, unique=True),  # SHA-256 of the link's secret
    _link("course_id", "courses.id", nullable=True),
    _required("created_at", Double),
    Column("expires_at", Double),
    _required("uses", Integer, 0),
    _required("max_uses", Integer),
    _required("withdrawn", Boolean, False),
)

bots = Table(
    "bots",
    metadata,
    _id(),
    _link("owner_id", "users.id"),
    _required("name", Text),
    _required("key", Text),
    _required("created_at", Double),
    UniqueConstraint("owner_id", "key"),
)

# What is rated. Uploads count from 1; a bot that connects, and a plain house bot, have number 0.
versions = Table(
    "versions",
    metadata,
    _id(),
    _link("bot_id", "bots.id"),
    _required("kind", Text),  # connected, house, hosted or erased
    _required("number", Integer, 0),
    _required("status", Text, "passed", index=True),  # queued, building, playing, passed or failed
    _link("predecessor_id", "versions.id", nullable=True),
    _required("created_at", Double),
    Column("archive", Text, index=True),  # SHA-256, in hex
    Column("size", BigInteger),
    Column("ladders", Text),  # JSON: the names of the ladders that it was submitted to
    _required("activate", Boolean, True),  # False for a candidate
    _required("excused", Boolean, False),  # The server broke its check, so it does not count towards the daily limit.
    Column("checked_at", Double),
    _required("reason", Text, ""),
    _required("log", Text, ""),
    _link("uploaded_by", "users.id", nullable=True),
    Column("source", Text),  # What a house version with a number plays: search@playouts=50, or ta/baseline:3
    UniqueConstraint("bot_id", "kind", "number"),
)
UNCHECKED = versions.c.status.in_(("queued", "building", "playing"))

ladders = Table(
    "ladders",
    metadata,
    _id(),
    _required("name", Text),
    _required("key", Text, unique=True),  # names.name_key
    _required("settings", Text),  # JSON
    _required("paused", Boolean, False),
    _required("scheduled_to", Double),  # Cron times up to this one have been dealt with.
    Column("has_teams", Boolean),  # True once a match with partners is stored.
    # For a rating by score. They are copied from the game, so that the standings outlive its plug-in.
    Column("low_wins", Boolean),
    Column("worst_score", Double),
    Column("rubric", Text),  # CSV; see rubric.py
    _required("created_at", Double),
    _link("course_id", "courses.id", nullable=True),
)

# A bot in a ladder, with the version that plays there. Entries carry over from season to season.
entries = Table(
    "entries",
    metadata,
    _link("ladder_id", "ladders.id", primary_key=True),
    _link("bot_id", "bots.id", primary_key=True, index=True),
    _link("version_id", "versions.id"),
    _required("entered_at", Double),
    _required("withdrawn", Boolean, False),
    _required("chosen", Boolean, False),  # Its owner wants this one in the final.
    _required("forfeits_in_a_row", Integer, 0),
    Column("benched_until", Double),
    _required("bench_reason", Text, ""),
)

# A set of matches that are rated together. A season's final is a row of its own, with the same number.
seasons = Table(
    "seasons",
    metadata,
    _id(),
    _link("ladder_id", "ladders.id"),
    _required("number", Integer),
    _required("final", Boolean, False),
    _required("name", Text),
    _required("starts_at", Double),
    Column("deadline", Double),
    Column("late_until", Double),  # After the deadline, bots still enter until this, and are late.
    Column("closed_at", Double),
    Column("field", Text),  # JSON: the ids of the versions to rank. Fixed at the close, or at a final's start.
    Column("standings", Text),  # JSON, once closed
    _required("revision", Integer, 0),  # Goes up whenever matches that were counted stop counting, or the reverse.
    UniqueConstraint("ladder_id", "number", "final"),
)

extensions = Table(
    "extensions",
    metadata,
    _link("season_id", "seasons.id", primary_key=True),
    _link("user_id", "users.id", primary_key=True),
    _required("deadline", Double),
)

disqualifications = Table(
    "disqualifications",
    metadata,
    _link("season_id", "seasons.id", primary_key=True),
    _link("bot_id", "bots.id", primary_key=True),
    _required("reason", Text),
)

rounds = Table(
    "rounds",
    metadata,
    _id(),
    _link("ladder_id", "ladders.id"),
    _link("season_id", "seasons.id"),
    _required("number", Integer),
    _required("kind", Text),  # run, scheduled or final
    Column("due_at", Double),  # The cron time that it answers.
    Column("matches", Integer),  # A run's count, or a final's budget.
    _required("cycles", Integer, 0),  # Drawn so far: a final's cycles, or else matches for each bot.
    _required("planned", Integer, 0),
    _required("played", Integer, 0),
    _required("started_at", Double),
    Column("finished_at", Double, index=True),
    _required("note", Text, ""),  # Why it ended early.
    UniqueConstraint("ladder_id", "number"),
    UniqueConstraint("ladder_id", "due_at"),
)

cups = Table(
    "cups",
    metadata,
    _id(),
    _required("name", Text),
    _required("key", Text, unique=True),  # names.name_key
    _link("season_id", "seasons.id"),  # Its standings gave the seeds.
    _required("lineups", Text),  # JSON: the table sizes, and the teams at each
    _required("double", Boolean),
    _required("private", Boolean),
    _required("matches", Integer),  # Of each series, or 0 for the default.
    _link("filler_id", "versions.id"),  # The house bot that takes empty seats.
    _required("state", Text, "new"),  # new, playing, stopped or played
    _required("revealed", Integer, 0),  # How many rounds of a private cup are public.
    _required("created_at", Double),
)

cup_entries = Table(
    "cup_entries",
    metadata,
    _link("cup_id", "cups.id", primary_key=True),
    Column("seed", Integer, primary_key=True),
    _link("version_id", "versions.id"),
    Column("out_from", Integer),  # If it is disqualified: the round from which it is placed last.
)

# A cup's matches, from when they are drawn. Each is also in `pending` and then in `matches`, unless it is sealed.
cup_matches = Table(
    "cup_matches",
    metadata,
    Column("id", Text, primary_key=True),
    _link("cup_id", "cups.id", index=True),
    _required("round", Integer),
    _required("table_number", Integer),
    _required("number", Integer),  # In the table's series.
    _required("seeds", LargeBinary),  # By seat, packed as a lineup is.
    Column("ranks", LargeBinary),  # Once it is played.
    Column("seconds", Double),  # These two only while it is sealed; see store/sealing.py
    Column("outcome", LargeBinary),
)
SEALED = cups.c.private & (cup_matches.c.round > cups.c.revealed)

# They were never rated, so undoing the ruling must not make them so. The list outlasts their cup.
voided_cup_matches = Table("voided_cup_matches", metadata, Column("id", Text, primary_key=True))

# Matches without a result. Storing one moves it to `matches`, so it can be stored only once.
pending = Table(
    "pending",
    metadata,
    Column("id", Text, primary_key=True),
    _link("season_id", "seasons.id"),
    _link("round_id", "rounds.id", nullable=True),
    _required("lineup", LargeBinary),  # Version ids by seat; see packing.py
    _required("rated", Boolean, True),
    _link("requested_by", "users.id", nullable=True),
    _required("created_at", Double),
    Column("commitment", Text),  # Of the attempt that an arena has now.
    Column("spec", LargeBinary),  # That attempt's MatchSpec. It holds the seed.
    Column("started_at", Double),
    _required("breaks", Integer, 0),
    _required("set_aside", Boolean, False),
    _required("reason", Text, ""),
)
PENDING_SEALED = select(cup_matches.c.id).join(cups).where(cup_matches.c.id == pending.c.id, SEALED).exists()
QUEUED = pending.c.commitment.is_(None) & ~pending.c.set_aside & ~PENDING_SEALED
"""The waiting matches that anybody may count."""

matches = Table(
    "matches",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),  # The order in which they were stored.
    _required("id", Text, unique=True),
    _link("season_id", "seasons.id"),
    _link("round_id", "rounds.id", nullable=True),
    _required("status", Text),  # rated, unrated or void
    _required("lineup", LargeBinary),
    _required("ranks", LargeBinary),  # A byte for each seat.
    _required("finished_at", Double),
    _required("seconds", Double),  # From dispatch to result.
    _required("upset", Double),  # The most running Elo that a seat gained.
    _link("requested_by", "users.id", nullable=True),
    Index(None, "season_id", "number"),
    Index(None, "round_id", "upset"),
    Index(None, "requested_by", "finished_at"),
)

records = Table(
    "records",
    metadata,
    _link("match", "matches.number", primary_key=True, autoincrement=False),
    _required("commitment", Text),
    _required("record", LargeBinary),
)

seats = Table(
    "seats",
    metadata,
    _link("match", "matches.number", primary_key=True),
    Column("seat", Integer, primary_key=True),
    _link("version_id", "versions.id"),
    _required("rank", Integer),
    _required("score", Integer),
    _required("strikes", Integer),
    _required("forfeited", Boolean),
    _required("before", Double),  # Running Elo as it was when the match was stored: a recount leaves these two.
    _required("change", Double),
    Column("team", Integer),  # The first seat of its side, in a match with partners.
    Column("excused", Boolean),  # True if a partner forfeited, so that the match is not in its rating.
    Column("exact_score", Double),  # Only if `score` is rounded.
    Index(None, "version_id", "match"),
    Index(None, "version_id", "change"),
    sqlite_with_rowid=False,
)
EXACT_SCORE = func.coalesce(seats.c.exact_score, seats.c.score)
TEAM = func.coalesce(seats.c.team, seats.c.seat)
# Troubles are rare, so finding them by the indexes above would read all of a bot's seats.
TROUBLED = (seats.c.strikes > 0) | seats.c.forfeited
Index("ix_seats_troubled", seats.c.version_id, seats.c.match, sqlite_where=TROUBLED, postgresql_where=TROUBLED)

# A bot's log and notes from one match. Only its owner, admins and its course's staff may read them.
diaries = Table(
    "diaries",
    metadata,
    _link("match", "matches.number", primary_key=True),
    Column("seat", Integer, primary_key=True),
    _required("diary", LargeBinary),
)

ratings = Table(
    "ratings",
    metadata,
    _link("season_id", "seasons.id", primary_key=True),
    _link("version_id", "versions.id", primary_key=True, index=True),
    _required("start", Double),
    _required("running", Double),
    _required("matches", Integer, 0),
    _required("wins", Integer, 0),
    _required("strikes", Integer, 0),
    _required("forfeits", Integer, 0),
)

history = Table(
    "history",
    metadata,
    _id(),
    _link("season_id", "seasons.id"),
    _link("version_id", "versions.id"),
    _link("round_id", "rounds.id", nullable=True, index=True),  # Set if taken at the end of that round.
    _required("at", Double),
    _required("matches", Integer),
    _required("rank", Integer),
    _required("elo", Double),
    _required("low", Double),
    _required("high", Double),
    _required("running", Double),
    Column("score", Double),  # These three only under a rating by score.
    Column("score_low", Double),
    Column("score_high", Double),
    Index(None, "season_id", "version_id", "id"),
)

admin_log = Table(
    "admin_log",
    metadata,
    _id(),
    _required("at", Double),
    _required("by", Text),
    _required("action", Text),
    _required("details", Text),
    _link("course_id", "courses.id", nullable=True),
)
