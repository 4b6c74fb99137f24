"""What only the pages read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select, update

from bot.db.database import reads, writes
from bot.db.findings import Unpacker
from bot.db.pull_record import PullRecord
from bot.db.schema import commits, diagnoses, pulls, repos, trunk_jobs
from bot.model.diagnosis import Diagnosis
from bot.model.findings import Finding
from bot.model.jobs import Job
from bot.model.records import RepoRecord
from bot.trunk.store import decode_jobs


class _Outcome(Struct, frozen=True, gc=False):
    outcome: str


_PASSED = {_Outcome("passed")}
_decode_outcomes = msgspec.json.Decoder(set[_Outcome]).decode


class RunArtifact(Struct, frozen=True):
    run_id: int
    id: int
    name: str
    size_in_bytes: int


class RetriedFailure(Struct, frozen=True):
    """A job that failed on the head, and passed when it was run again."""

    job: str
    url: str
    passed_url: str
    findings: tuple[Finding, ...]  # the first few
    finding_count: int


class PageNotes(Struct, frozen=True):
    retried: tuple[RetriedFailure, ...] = ()
    skips: str = ""  # the comment's section, as Markdown


class StoredPull(Struct, frozen=True):
    diagnosis: Diagnosis
    diagnosed_at: datetime
    updated_at: datetime
    is_open: bool
    artifacts: tuple[RunArtifact, ...]
    is_merged: bool
    notes: PageNotes


@reads
def repos_named(connection: Connection, full_name: str) -> list[RepoRecord]:
    """For a while after a deletion or a renaming, two may share a name."""
    query = select(repos.c.record).where(repos.c.full_name == full_name.lower())
    return [msgspec.json.decode(found, type=RepoRecord) for found in connection.scalars(query)]


@reads
def diagnosed_numbers(connection: Connection, repo_id: int, is_open: bool) -> list[int]:
    """The last to change comes first."""
    query = (
        select(pulls.c.number)
        .join(diagnoses, (diagnoses.c.repo_id == pulls.c.repo_id) & (diagnoses.c.number == pulls.c.number))
        .where(pulls.c.repo_id == repo_id, pulls.c.is_open == is_open)
        .order_by(pulls.c.updated_at.desc(), pulls.c.number.desc())
    )
    return list(connection.scalars(query))


@reads
def diagnosed_among(connection: Connection, repo_id: int, numbers: Collection[int]) -> list[int]:
    query = select(diagnoses.c.number).where(diagnoses.c.repo_id == repo_id, diagnoses.c.number.in_(numbers))
    return sorted(connection.scalars(query))


@reads
def shas_starting(connection: Connection, repo_id: int, start: str, most: int) -> list[str]:
    query = select(commits.c.sha).where(commits.c.repo_id == repo_id, commits.c.sha.startswith(start, autoescape=True))
    return list(connection.scalars(query.order_by(commits.c.sha).limit(most)))


@reads
def stored_pulls(connection: Connection, repo_id: int, numbers: Collection[int]) -> dict[int, StoredPull]:
    query = (
        select(diagnoses, pulls.c.updated_at, pulls.c.is_open, pulls.c.record)
        .join(pulls, (diagnoses.c.repo_id == pulls.c.repo_id) & (diagnoses.c.number == pulls.c.number))
        .where(diagnoses.c.repo_id == repo_id, diagnoses.c.number.in_(numbers))
    )
    return {
        row.number: StoredPull(
            msgspec.json.decode(row.diagnosis, type=Diagnosis),
            row.stored_at,
            row.updated_at,
            row.is_open,
            msgspec.json.decode(row.artifacts or b"[]", type=tuple[RunArtifact, ...]),
            not row.is_open and msgspec.json.decode(row.record, type=PullRecord).merge.handled_ending == "merged",
            msgspec.json.decode(row.page_notes or b"{}", type=PageNotes),
        )
        for row in connection.execute(query)
    }


@writes
def save_artifacts(connection: Connection, repo_id: int, number: int, artifacts: Sequence[RunArtifact]) -> None:
    here = (diagnoses.c.repo_id == repo_id, diagnoses.c.number == number)
    connection.execute(update(diagnoses).where(*here).values(artifacts=msgspec.json.encode(artifacts)))


@writes
def save_notes(connection: Connection, repo_id: int, number: int, notes: PageNotes) -> None:
    here = (diagnoses.c.repo_id == repo_id, diagnoses.c.number == number)
    connection.execute(update(diagnoses).where(*here).values(page_notes=msgspec.json.encode(notes)))


@reads
def results_on(
    connection: Connection, repo_id: int, shas: Collection[str], families: Collection[str] | None = None
) -> dict[str, dict[str, tuple[Job, ...]]]:
    """By family, then by commit. Over several commits, one of a family's clean passes stands in for the others.

    They differ only in ids and times, and are most of what is stored.
    """
    query = select(trunk_jobs.c.family, trunk_jobs.c.sha, trunk_jobs.c.jobs).where(
        trunk_jobs.c.repo_id == repo_id, trunk_jobs.c.sha.in_(shas)
    )
    query = query if families is None else query.where(trunk_jobs.c.family.in_(families))
    found: dict[str, dict[str, tuple[Job, ...]]] = defaultdict(dict)
    passes: dict[str, tuple[Job, ...]] = {}
    unpacker = Unpacker(connection, repo_id)
    for rows in connection.execute(query).partitions(500):
        for family, sha, jobs in rows:
            if _decode_outcomes(jobs) != _PASSED:
                found[family][sha] = unpacker.jobs(decode_jobs(jobs))
            else:
                found[family][sha] = passes.get(family) or passes.setdefault(family, decode_jobs(jobs))
    return found
