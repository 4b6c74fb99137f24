"""Acknowledged webhooks, and their way to the subjects that they concern."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec import structs
from sqlalchemy import Connection, Text, bindparam, cast, delete, insert, literal, select, union_all

from bot.db.database import put, writes
from bot.db.pull_record import PullRecord
from bot.db.repos import make_private, repo_row
from bot.db.schema import commits, inbox, pulls, repos, subjects
from bot.model.records import RepoRecord
from bot.queue.model import APP, PRIVATIZED, Hint, Subject, Timing
from bot.queue.schedule import mark_subject

Delivered = tuple[Hint, str]  # with the delivery's id
_ROWS_AT_ONCE = 500
_decode = msgspec.json.Decoder(list[Delivered]).decode
# Built once, since that takes longer than running them.
_INSERT = insert(inbox)
_OLDEST = select(inbox).order_by(inbox.c.id).limit(_ROWS_AT_ONCE).with_for_update(skip_locked=True)
_DELETE = delete(inbox).where(inbox.c.id.in_(bindparam("ids", expanding=True)))
_ID, _SHA = bindparam("repo_id", type_=repos.c.repo_id.type), bindparam("sha", type_=Text)
_REPO = select(repos.c.installation_id, repos.c.full_name).where(repos.c.repo_id == _ID)
_TESTED = union_all(
    select(literal("pull"), cast(pulls.c.number, Text)).where(
        pulls.c.repo_id == _ID, pulls.c.head == _SHA, pulls.c.is_open
    ),
    select(literal("commit"), commits.c.sha).where(commits.c.repo_id == _ID, commits.c.sha == _SHA),
    select(subjects.c.kind, subjects.c.name).where(
        subjects.c.repo_id == _ID, subjects.c.kind == "group", subjects.c.name == _SHA
    ),
)


@writes
def store_hints(connection: Connection, delivered: Sequence[Delivered]) -> None:
    connection.execute(_INSERT, {"hints": msgspec.json.encode(delivered)})


@writes
def try_storing(connection: Connection) -> None:
    """Raises if a webhook could not be stored now."""
    stored = connection.execute(_INSERT.returning(inbox.c.id), {"hints": b"[]"})
    connection.execute(_DELETE, {"ids": [stored.scalar_one()]})


@writes
def route_hints(connection: Connection, now: datetime) -> int:
    """Empties a part of the inbox into the subjects, and says how many webhooks that was."""
    rows = connection.execute(_OLDEST).all()
    if not rows:
        return 0
    delivered = [item for row in rows for item in _decode(row.hints)]
    alike: defaultdict[Hint, list[Delivered]] = defaultdict(list)
    for hint, delivery in delivered:
        alike[structs.replace(hint, event=None)].append((hint, delivery))
    marks = [
        (subject, timing, items) for hint, items in alike.items() for subject, timing in _concerned(connection, hint)
    ]
    # In one order everywhere, so that two replicas cannot deadlock.
    for subject, timing, items in sorted(marks, key=lambda mark: mark[:2]):
        last, delivery = items[-1]
        events = [hint.event for hint, _ in items if hint.event]
        is_all = len(events) == len(items)
        mark_subject(
            connection, subject, timing, now, len(items), delivery, last.topic == "pull", events if is_all else None
        )
    connection.execute(_DELETE, {"ids": [row.id for row in rows]})
    return len(delivered)


def _concerned(connection: Connection, hint: Hint) -> Iterator[tuple[Subject, Timing]]:
    if hint.topic == "app":
        if hint.name == PRIVATIZED:
            make_private(connection, hint.repo_id)
        yield APP, "now"
        if hint.installation_id:
            yield Subject.installation(hint.installation_id), "now"
        return
    known = connection.execute(_REPO, {"repo_id": hint.repo_id}).first()
    if known is None:
        record = RepoRecord(hint.repo_id, hint.installation_id, hint.repo_name)
        put(connection, repos, [repo_row(record)], replace=False)
        yield Subject("sweep", hint.repo_id), "now"
    elif (known.installation_id, known.full_name) != (hint.installation_id, hint.repo_name.lower()):
        yield Subject.installation(hint.installation_id), "now"
    if hint.topic != "sha":
        yield Subject(hint.topic, hint.repo_id, hint.name), hint.timing
    elif tested := _subjects_on(connection, hint.repo_id, hint.name):
        yield from (
            (subject, "later" if _is_old_news(connection, hint, subject) else hint.timing) for subject in tested
        )
    else:
        # Most are branches without a pull request, but a webhook may be late or lost.
        yield Subject("repo", hint.repo_id), "shortly" if hint.timing == "now" else "background"


def _is_old_news(connection: Connection, hint: Hint, subject: Subject) -> bool:
    """Whether a failed run's jobs are already diagnosed, and no merge or re-run is waiting for the run to end."""
    if not hint.failed_run or subject.kind != "pull":
        return False
    query = select(pulls.c.record).where(pulls.c.repo_id == subject.repo_id, pulls.c.number == int(subject.name))
    record = msgspec.json.decode(connection.execute(query).scalar_one(), type=PullRecord)
    return hint.failed_run in record.diagnosis.explained_runs and not (record.merge.waiting or record.rerun.requests)


def _subjects_on(connection: Connection, repo_id: int, sha: str) -> list[Subject]:
    found = [
        Subject(kind, repo_id, name) for kind, name in connection.execute(_TESTED, {"repo_id": repo_id, "sha": sha})
    ]
    has_landed = any(subject.kind == "commit" for subject in found)
    return [subject for subject in found if not (has_landed and subject.kind == "group")]
