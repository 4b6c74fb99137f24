"""What there is to refresh, and how soon."""

from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from bot.model.jobs import ResultEvent
from bot.queue.intervals import SLOW

SubjectKind = Literal["app", "installation", "sweep", "repo", "pull", "commit", "group", "skips", "trunk"]

# now: at once. shortly: within seconds, unless a task is running.
# soon: at once, as routine work. sweep: the same, unless a task is planned or running.
# progress: a job passed; at the subject's interval, until all the awaited ones may have.
# later: at the subject's interval, unless nothing is awaited. background: can always wait.
Timing = Literal["now", "shortly", "soon", "progress", "later", "background", "sweep"]


class Priority(IntEnum):
    """Who goes first when requests, writes or slots run short."""

    ASKED = 0  # commands and merges
    NEWS = 1  # failures, and final results
    ROUTINE = 2  # pending counts, sweeps and history


class Subject(Struct, frozen=True, order=True):
    """One thing that one task at a time brings up to date."""

    kind: SubjectKind
    repo_id: int = 0
    name: str = ""  # a pull request's number, a commit, or an installation's id

    @staticmethod
    def installation(installation_id: int) -> "Subject":
        return Subject("installation", 0, str(installation_id))

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.repo_id}:{self.name}"


class Task(Struct, frozen=True):
    """One refresh of a subject. It is obsolete once another task of its generation has finished."""

    subject: Subject
    generation: int
    priority: Priority
    installation_id: int | None = None  # whose slots it waits for

    @property
    def key(self) -> str:
        return f"{self.subject.key}:{self.generation}"


# The one piece of news that is believed at once, because it can only hide a repository's pages.
PRIVATIZED = "privatized"


class Hint(Struct, frozen=True, array_like=True):
    """All that is kept of a webhook: where to look, and which job or run has moved on."""

    topic: Literal["app", "repo", "pull", "sha"]
    timing: Timing = "now"
    name: str = ""
    repo_id: int = 0
    repo_name: str = ""
    installation_id: int = 0
    failed_run: int = 0  # if the news is only that this run has ended in failure
    event: ResultEvent | None = None


class Followup(Struct, frozen=True):
    """What a finished task asks of the scheduler."""

    awaited: int = 0  # how many passing jobs it takes to change the outcome
    retry: bool = False  # GitHub was not ready: look again shortly
    alarm: datetime | None = None
    interval: timedelta = SLOW  # between two refreshes for mere progress
    read_at: datetime | None = None  # after a task that went by webhooks alone: when to read GitHub again


APP = Subject("app")
