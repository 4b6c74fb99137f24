"""When each subject is due for a refresh, on GitHub's clock."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Row, and_, bindparam, exists, func, or_, select, update

from bot.db.database import put, reads, writes
from bot.db.schema import Moment, inbox, replicas, repos, subjects
from bot.model.jobs import ResultEvent
from bot.queue import intervals
from bot.queue.model import Followup, Priority, Subject, Task, Timing

AT_ONCE = datetime.fromtimestamp(1, UTC)
LONGEST_TASK = timedelta(minutes=10)
_SHORTLY = timedelta(seconds=5)
_LONGEST_BACKOFF = 900
_LONGEST_ERROR = 500
_ENQUEUED_AT_ONCE = 64  # of one installation and priority, so that a backlog does not hold up the relay


_decode_events = msgspec.json.Decoder(frozenset[ResultEvent]).decode


class Heard(Struct, frozen=True):
    """The news since the last task, when it is all about jobs and runs."""

    events: frozenset[ResultEvent]
    is_progress: bool  # none was urgent, and the outcome still awaits other jobs
    awaited: int  # what is left of the last task's
    alarm: datetime | None
    read_at: datetime | None

    def followup(self, read_at: datetime | None) -> Followup:
        """Of a task that has not read GitHub, and wants that done by `read_at`."""
        return Followup(
            self.awaited, alarm=self.alarm, interval=intervals.QUICK, read_at=_earliest(self.read_at, read_at)
        )


class Started(Struct, frozen=True):
    tries: int
    priority: Priority
    delivery: str | None
    looks: int = 0  # the tries that found GitHub not ready; those that failed are not counted
    shows_progress: bool = False
    heard: Heard | None = None


class Retry(Struct, frozen=True):
    """A task that did not finish its work."""

    error: str | None = None  # None if it only has to wait
    pause: float = 0
    backs_off: bool = False


# These run for each batch of webhooks, and building a statement takes longer than running it.
_ONE = and_(*(subjects.c[name] == bindparam(f"its_{name}") for name in ("repo_id", "kind", "name")))
_LOCK_ONE = select(subjects).where(_ONE).with_for_update()
_UPDATE_ONE = update(subjects).where(_ONE)
_NOW = bindparam("now", type_=Moment)
_DUE = or_(subjects.c.due_at <= _NOW, subjects.c.alarm_at <= _NOW)
# DBOS recovers such a task, and drops this duplicate. It is needed if DBOS's tables were not restored or moved.
_INTERRUPTED = and_(subjects.c.started_at.is_not(None), subjects.c.owner.not_in(select(replicas.c.name)))
_QUEUE = func.coalesce(subjects.c.task_priority, subjects.c.priority)
_PLACE = func.row_number().over(
    partition_by=(repos.c.installation_id, _QUEUE), order_by=(subjects.c.due_at, subjects.c.finished_at)
)
_RANKED = (
    select(subjects, repos.c.installation_id, _QUEUE.label("queue"), _PLACE.label("place"))
    .select_from(subjects.outerjoin(repos, subjects.c.repo_id == repos.c.repo_id))
    .where(or_(and_(subjects.c.started_at.is_(None), _DUE), _INTERRUPTED))
    .subquery()
)
_FIRST_DUE = select(_RANKED).where(_RANKED.c.place <= _ENQUEUED_AT_ONCE).order_by(_RANKED.c.queue, _RANKED.c.place)
_REPLICA = select(replicas.c.name).where(replicas.c.name == bindparam("name"))
_HOLD_REPLICA = _REPLICA.with_for_update(read=True, key_share=True)
_IS_BUSY = select(or_(exists(select(inbox.c.id)), exists().where(or_(subjects.c.started_at.is_not(None), _DUE))))
_DEFERRED = select(subjects.c.kind, subjects.c.repo_id, subjects.c.name).where(subjects.c.due_at.is_not(None))
_UPDATE_DEFERRED = _UPDATE_ONE.where(subjects.c.due_at.is_not(None))


def _its(subject: Subject) -> dict[str, object]:
    return {"its_repo_id": subject.repo_id, "its_kind": subject.kind, "its_name": subject.name}


def _lock(connection: Connection, task: Task) -> Row[Any] | None:
    row = connection.execute(_LOCK_ONE, _its(task.subject)).first()
    return row if row and row.generation == task.generation else None


def mark_subject(
    connection: Connection,
    subject: Subject,
    timing: Timing,
    now: datetime,
    count: int = 1,
    delivery: str | None = None,
    asked: bool = False,
    events: Collection[ResultEvent] | None = None,
) -> None:
    """`asked` says that the news may be a command. `events` are given only if they are the whole news."""
    if (row := connection.execute(_LOCK_ONE, _its(subject)).first()) is None:
        fresh = {"repo_id": subject.repo_id, "kind": subject.kind, "name": subject.name, "priority": Priority.ROUTINE}
        put(connection, subjects, [{**fresh, "generation": 0, "awaited": 0, "tries": 0}], replace=False)
        row = connection.execute(_LOCK_ONE, _its(subject)).one()
    if (timing == "sweep" and row.due_at) or (timing in ("sweep", "shortly") and row.started_at):
        return
    heard, due = row.heard, now + intervals.SLOW
    if timing in ("progress", "later"):
        heard = (heard or 0) + (count if timing == "progress" else 0)
        # While a task runs, what it will be waiting for is not known yet.
        if row.started_at is None:
            due = AT_ONCE if heard >= row.awaited else _paced(row.progress_at, now)
    elif timing != "background":
        due = now + _SHORTLY if timing == "shortly" else AT_ONCE
    is_urgent = timing == "shortly" or (due == AT_ONCE and timing not in ("soon", "sweep"))
    priority = _priority(subject, asked or bool(row.alarm_at)) if is_urgent else row.priority
    if row.error and row.due_at:
        # After a failure, news shortens the back-off to 30 seconds at most, but never ends it.
        due = max(due, now + timedelta(seconds=min(2**row.tries, 30)))
    values = {
        "due_at": min(due, row.due_at or due),
        "priority": min(priority, row.priority),
        "heard": heard,
        "delivery": delivery or row.delivery,
        "events": _with_events(row, () if timing == "background" else events),
        "read_at": _earliest(row.read_at, due if timing == "background" else None),
    }
    if any(value != getattr(row, name) for name, value in values.items()):
        connection.execute(_UPDATE_ONE, _its(subject) | values)


def _with_events(row: Row[Any], events: Collection[ResultEvent] | None) -> bytes | None:
    """The row's new `events`. Once there is other news, the next task must read GitHub, and they are of no use."""
    if events is None or (row.due_at and row.events is None):
        return None
    known = _decode_events(row.events) if row.events else frozenset()
    return msgspec.json.encode(known.union(events), order="deterministic")


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def _paced(progress_at: datetime | None, now: datetime) -> datetime:
    return max(now + intervals.BATCH, progress_at or now)


def _priority(subject: Subject, asked: bool) -> Priority:
    """Of news that cannot wait. A pull request with an alarm may be waiting to merge, and counts as asked for."""
    if subject.kind in ("sweep", "skips"):
        return Priority.ROUTINE
    return Priority.ASKED if subject.kind == "group" or (asked and subject.kind == "pull") else Priority.NEWS


@writes
def mark(connection: Connection, marked: Iterable[Subject], timing: Timing, now: datetime) -> None:
    for subject in sorted(marked):
        mark_subject(connection, subject, timing, now)


@reads
def due_tasks(connection: Connection, now: datetime) -> list[Task]:
    """A subject whose priority rises while it waits gets a task in that queue too, and the first to start counts."""
    return [
        Task(Subject(row.kind, row.repo_id, row.name), row.generation, Priority(row.queue), row.installation_id)
        for row in connection.execute(_FIRST_DUE, {"now": now})
    ]


@writes
def start(connection: Connection, task: Task, owner: str, now: datetime) -> Started | None:
    """None if the task is obsolete or runs elsewhere. News from here on asks for one more task."""
    # The lock keeps the replica from being removed as dead during this transaction.
    if not connection.scalar(_HOLD_REPLICA, {"name": owner}):
        return None
    row = _lock(connection, task)
    if row is None or (row.owner not in (None, owner) and connection.scalar(_REPLICA, {"name": row.owner})):
        return None
    heard = _heard(row, now)
    values: dict[str, object] = dict.fromkeys(("due_at", "heard", "events", "read_at"))
    values |= {"awaited": heard.awaited} if heard else {"alarm_at": None}
    values |= {"started_at": now, "owner": owner, "task_priority": task.priority, "priority": Priority.ROUTINE}
    connection.execute(_UPDATE_ONE, _its(task.subject) | values)
    # An interrupted task may have been obeying a command.
    priority = Priority.ASKED if row.started_at else Priority(row.priority)
    return Started(row.tries, priority, row.delivery, 0 if row.error else row.tries, row.heard is not None, heard)


def _heard(row: Row[Any], now: datetime) -> Heard | None:
    """None unless the last task did all its work, and neither its alarm nor a read is due."""
    events = _decode_events(row.events) if row.events else None
    deadline = _earliest(row.alarm_at, row.read_at)
    if not events or row.tries or row.started_at or (deadline and deadline <= now):
        return None
    awaited = max(row.awaited - (row.heard or 0), 0)
    return Heard(events, bool(awaited) and row.priority == Priority.ROUTINE, awaited, row.alarm_at, row.read_at)


@writes
def finish(
    connection: Connection, task: Task, owner: str, started: Started, outcome: Followup | Retry, now: datetime
) -> None:
    """Stores when the subject is due next. Does nothing if the task has been taken over."""
    row = _lock(connection, task)
    if row is None or row.owner != owner:
        return
    backoff = min(2 ** min(row.tries if isinstance(outcome, Retry) else started.looks, 10), _LONGEST_BACKOFF)
    values: dict[str, object] = {"generation": task.generation + 1, "finished_at": now}
    values |= dict.fromkeys(("started_at", "owner", "task_priority"))
    if isinstance(outcome, Retry):
        values |= _after_retry(row, started, outcome, now + timedelta(seconds=backoff if outcome.backs_off else 1), now)
    else:
        values |= _after_followup(row, task, started, outcome, now + timedelta(seconds=backoff), now)
    connection.execute(_UPDATE_ONE, _its(task.subject) | values)


def _after_retry(row: Row[Any], started: Started, retry: Retry, again: datetime, now: datetime) -> dict[str, object]:
    overtaken = row.priority < started.priority and not retry.backs_off
    heard = None if retry.error else started.heard
    return {
        "due_at": AT_ONCE if overtaken else max(again, now + timedelta(seconds=retry.pause)),
        "priority": min(row.priority, started.priority),
        "tries": row.tries + retry.backs_off,
        "error": retry.error and retry.error[:_LONGEST_ERROR].replace("\0", ""),
        "events": _with_events(row, heard.events if heard else None),
        "read_at": _earliest(row.read_at, heard.read_at if heard else None),
    }


def _after_followup(
    row: Row[Any], task: Task, started: Started, followup: Followup, again: datetime, now: datetime
) -> dict[str, object]:
    due, priority = row.due_at, row.priority
    progress_at = now + followup.interval
    if not started.shows_progress:
        progress_at = min(progress_at, row.progress_at or now)
    if row.heard is not None and row.heard >= followup.awaited:
        due, priority = AT_ONCE, min(priority, _priority(task.subject, bool(followup.alarm)))
    elif row.heard is not None and due != AT_ONCE:
        due = _paced(progress_at, now)
    if followup.retry:
        due, priority = min(again, due or again), min(priority, started.priority)
    read_at = _earliest(row.read_at, followup.read_at)
    due = _earliest(due, read_at)
    return {
        "due_at": due,
        "priority": priority,
        "alarm_at": followup.alarm,
        "awaited": followup.awaited,
        "tries": started.looks + 1 if followup.retry else 0,
        "error": None,
        "progress_at": progress_at,
        "events": _with_events(row, ()) if read_at and not followup.retry else row.events,
        "read_at": read_at,
        "delivery": row.delivery if due else None,
    }


@reads
def running(connection: Connection, repo_id: int) -> list[Subject]:
    query = select(subjects).where(subjects.c.repo_id == repo_id, subjects.c.started_at.is_not(None))
    return [Subject(row.kind, row.repo_id, row.name) for row in connection.execute(query)]


@writes
def is_busy(connection: Connection, now: datetime) -> bool:
    return bool(connection.scalar(_IS_BUSY, {"now": now}))


@writes
def bring_forward(connection: Connection, but: Iterable[Subject]) -> list[Subject]:
    """Makes deferred work due now."""
    rows = connection.execute(_DEFERRED)
    deferred = sorted({Subject(row.kind, row.repo_id, row.name) for row in rows} - set(but))
    for subject in deferred:
        connection.execute(_UPDATE_DEFERRED, _its(subject) | {"due_at": AT_ONCE})
    return deferred
