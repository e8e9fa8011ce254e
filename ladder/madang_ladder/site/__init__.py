"""What the services and the web site share: the settings, the database and the two threads that work on it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection, insert, select

from madang_ladder.dispatch.dispatcher import Dispatcher
from madang_ladder.dispatch.live import Live
from madang_ladder.site.caller import Caller
from madang_ladder.site.metrics import SiteMetrics
from madang_ladder.site.rate_limits import RateLimits
from madang_ladder.site.settings import SiteSettings
from madang_ladder.standings.refits import Standings
from madang_ladder.store.database import Database
from madang_ladder.store.lookup import Course
from madang_ladder.store.schema import admin_log, users

__all__ = ["Caller", "Site", "SiteSettings"]


class Site:
    """Make it on the event loop. Functions that take a `Site` block, so call them in a thread."""

    def __init__(self, settings: SiteSettings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.now = settings.clock
        self.standings = Standings(database, self.now)
        self.dispatcher = Dispatcher(database, self.standings, self.now)
        self.standings.on_refit = self.dispatcher.wake
        self.live = Live(self.dispatcher)
        self.metrics = SiteMetrics(database, self.dispatcher)
        rates = settings.requests_a_minute, settings.failed_sign_ins_a_minute
        self.rate_limits = RateLimits(database, *rates, on_refusal=self.metrics.refusals.inc)
        self.on_upload: Callable[[], object] = lambda: None
        self.web = ""
        """The web site's URL, if there is one."""
        self.web_port = 0
        """The port that the web site listens on. Behind a proxy, the URL has another."""

    @contextmanager
    def change(self) -> Iterator[Connection]:
        """A write transaction that the dispatcher must hear of.

        Use it to change ladders, entries, seasons, rounds, tokens or pending matches.
        """
        with self.database.write() as db:
            yield db
            self.dispatcher.wake(changed=True)

    def snapshot(self) -> AbstractContextManager[None]:
        """Within it, all that this thread reads is of one moment."""
        return self.database.snapshot()

    def check_database(self) -> None:
        """Raises `DatabaseError` unless the database answers."""
        with self.database.read() as db:
            db.execute(select(users.c.id).limit(1))

    def log(self, db: Connection, caller: Caller, action: str, details: str, course: Course | None = None) -> None:
        """Adds to the admin log, in the transaction of the action itself. A course's lines are for its own staff."""
        line = {"at": self.now(), "by": caller.name, "action": action, "details": details}
        db.execute(insert(admin_log).values(**line, course_id=course.id if course else None))
