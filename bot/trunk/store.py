"""The commits of base branches, their jobs by family, and their breaks."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Executable, bindparam, delete, func, literal, or_, select, update

from bot.db.database import put, reads, writes
from bot.db.findings import MOST_UNPACKED, Unpacker, pack_jobs
from bot.db.schema import break_hits, breaks, commits, flaky_hits, trunk_jobs
from bot.model.github import Commit
from bot.model.jobs import Job
from bot.trunk.flakes import FlakeHit
from bot.trunk.model import BreakRecord

MOST_COMMITS = 1500  # of a branch's history that are ever looked at together
BREAKS_KEPT = timedelta(days=90)
_LONGEST_MESSAGE = 4000
_decode_break = msgspec.json.Decoder(BreakRecord).decode
_decode_hit = msgspec.json.Decoder(FlakeHit).decode
decode_jobs = msgspec.json.Decoder(tuple[Job, ...]).decode


class StoredCommit(Commit, frozen=True):
    digest: str | None = None
    settled: bool = False
    read_at: datetime | None = None


class Families(Struct, frozen=True):
    """A commit's results as they are stored."""

    jobs: Mapping[str, tuple[Job, ...]]
    digest: str
    settled: bool
    running: frozenset[str] = frozenset()  # the workflows that are under way


@reads
def lineage(connection: Connection, repo_id: int, sha: str, most: int) -> list[StoredCommit]:
    """A commit and its first-parent ancestors, as far as they are stored."""
    return [
        StoredCommit(
            row.sha, row.parent, row.message, row.committed_at, row.author, row.digest, row.settled, row.read_at
        )
        for row in connection.execute(_lineage_query(), {"repo_id": repo_id, "sha": sha, "most": most})
    ]


@cache
def _lineage_query() -> Executable:
    ours = commits.c.repo_id == bindparam("repo_id")
    chain = (
        select(commits, literal(1).label("depth")).where(ours, commits.c.sha == bindparam("sha")).cte(recursive=True)
    )
    parents = select(commits, chain.c.depth + 1).where(ours, commits.c.sha == chain.c.parent)
    chain = chain.union_all(parents.where(chain.c.depth < bindparam("most")))
    return select(chain).order_by(chain.c.depth)


@writes
def add_commits(connection: Connection, repo_id: int, added: Sequence[Commit]) -> None:
    rows = [
        {**msgspec.structs.asdict(commit), "repo_id": repo_id, "message": _shortened(commit.message), "settled": False}
        for commit in added
    ]
    put(connection, commits, rows, replace=False)


def _shortened(message: str) -> str:
    """The subject and the trailers matter. PostgreSQL's text holds no NUL."""
    half = _LONGEST_MESSAGE // 2
    return (message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]}\n{message[-half:]}").replace("\0", "")


@reads
def jobs_on(
    connection: Connection, repo_id: int, shas: Collection[str], families: Collection[str], most: int = MOST_UNPACKED
) -> dict[tuple[str, str], tuple[Job, ...]]:
    """By commit and family. Of the jobs with very many findings, the newest get theirs, up to `most` findings."""
    query = select(trunk_jobs).where(
        trunk_jobs.c.repo_id == repo_id, trunk_jobs.c.sha.in_(shas), trunk_jobs.c.family.in_(families)
    )
    stored = {(row.sha, row.family): decode_jobs(row.jobs) for row in connection.execute(query)}
    unpacker = Unpacker(connection, repo_id, most)
    newest_first = sorted(stored, key=lambda key: -max((job.id for job in stored[key]), default=0))
    return stored | {key: unpacker.jobs(stored[key]) for key in newest_first}


@reads
def jobs_by_prefix(connection: Connection, repo_id: int, shas: Collection[str], prefix: str) -> list[tuple[str, Job]]:
    """The commits and jobs of every family whose key starts so."""
    query = select(trunk_jobs).where(
        trunk_jobs.c.repo_id == repo_id,
        trunk_jobs.c.sha.in_(shas),
        trunk_jobs.c.family.startswith(prefix, autoescape=True),
    )
    unpacker = Unpacker(connection, repo_id)
    return [(row.sha, unpacker.job(job)) for row in connection.execute(query) for job in decode_jobs(row.jobs)]


@reads
def changed_families(connection: Connection, repo_id: int, sha: str, families: Families) -> set[str]:
    """Those that differ from what is stored, or are gone."""
    query = select(trunk_jobs).where(trunk_jobs.c.repo_id == repo_id, trunk_jobs.c.sha == sha)
    unpacker = Unpacker(connection, repo_id)
    before = {row.family: unpacker.jobs(decode_jobs(row.jobs)) for row in connection.execute(query)}
    after = families.jobs
    return {family for family in before.keys() | after.keys() if before.get(family) != after.get(family)}


@writes
def save_families(
    connection: Connection, repo_id: int, sha: str, families: Families, changed: set[str], now: datetime
) -> None:
    here = (trunk_jobs.c.repo_id == repo_id, trunk_jobs.c.sha == sha)
    connection.execute(delete(trunk_jobs).where(*here, trunk_jobs.c.family.in_(changed - families.jobs.keys())))
    rows = [
        {
            "repo_id": repo_id,
            "sha": sha,
            "family": family,
            "red": any(job.failed for job in families.jobs[family]),
            "jobs": msgspec.json.encode(pack_jobs(connection, repo_id, families.jobs[family], now)),
        }
        for family in changed & families.jobs.keys()
    ]
    put(connection, trunk_jobs, rows)
    connection.execute(
        update(commits)
        .where(commits.c.repo_id == repo_id, commits.c.sha == sha)
        .values(digest=families.digest, settled=families.settled, read_at=now)
    )


@reads
def red_families(connection: Connection, repo_id: int, shas: Collection[str]) -> list[str]:
    here = (trunk_jobs.c.repo_id == repo_id, trunk_jobs.c.red, trunk_jobs.c.sha.in_(shas))
    return sorted(connection.scalars(select(trunk_jobs.c.family).where(*here).distinct()))


@reads
def breaks_of(connection: Connection, repo_id: int, branch: str, since: datetime) -> list[BreakRecord]:
    """The open ones, and those that ended since then. The newest comes first."""
    recent = or_(breaks.c.ended_at.is_(None), breaks.c.ended_at >= since)
    query = select(breaks.c.record).where(breaks.c.repo_id == repo_id, breaks.c.branch == branch, recent)
    records = map(_decode_break, connection.scalars(query))
    return sorted(records, key=lambda record: (record.found.began_at, record.found.first_job), reverse=True)


@reads
def breaks_by(connection: Connection, repo_id: int, number: int) -> list[BreakRecord]:
    query = select(breaks.c.record).where(breaks.c.repo_id == repo_id, breaks.c.pull == number).order_by(breaks.c.id)
    return list(map(_decode_break, connection.scalars(query)))


@writes
def save_breaks(
    connection: Connection, repo_id: int, saved: Sequence[BreakRecord], dropped: Sequence[BreakRecord] = ()
) -> None:
    for one in dropped:
        connection.execute(
            delete(breaks).where(breaks.c.repo_id == repo_id, breaks.c.branch == one.branch, breaks.c.id == one.id)
        )
    columns = [{"branch": one.branch, "id": one.id, "pull": one.pull, "ended_at": one.found.ended_at} for one in saved]
    rows = [
        {"repo_id": repo_id, **row, "record": msgspec.json.encode(one)} for row, one in zip(columns, saved, strict=True)
    ]
    put(connection, breaks, rows)


@writes
def save_hits(connection: Connection, repo_id: int, ids: Collection[str], number: int, now: datetime) -> None:
    rows = [{"repo_id": repo_id, "break_id": one, "number": number, "hit_at": now} for one in ids]
    put(connection, break_hits, rows, replace=False)


@reads
def hit_counts(connection: Connection, repo_id: int, ids: Collection[str]) -> dict[str, int]:
    """How many pull requests each break has hit."""
    table = break_hits.c
    query = select(table.break_id, func.count()).where(table.repo_id == repo_id, table.break_id.in_(ids))
    return dict(connection.execute(query.group_by(table.break_id)).all())


@writes
def save_flake_hits(connection: Connection, repo_id: int, hits: Sequence[FlakeHit]) -> None:
    rows = [
        {
            "repo_id": repo_id,
            "test": hit.flake.key,
            "number": hit.number,
            "name": hit.flake.name,
            "hit_at": hit.at,
            "hit": msgspec.json.encode(hit),
        }
        for hit in hits
    ]
    put(connection, flaky_hits, rows)


@reads
def flake_hit_counts(connection: Connection, repo_id: int, since: datetime) -> dict[str, int]:
    """The number of pull requests that each test hit."""
    query = (
        select(flaky_hits.c.test, func.count())
        .where(flaky_hits.c.repo_id == repo_id, flaky_hits.c.hit_at >= since)
        .group_by(flaky_hits.c.test)
    )
    return {row[0]: row[1] for row in connection.execute(query)}


@reads
def flake_hits(
    connection: Connection, repo_id: int, since: datetime, tests: Collection[str] | None = None
) -> list[FlakeHit]:
    """The newest first."""
    query = select(flaky_hits.c.hit).where(flaky_hits.c.repo_id == repo_id, flaky_hits.c.hit_at >= since)
    query = query if tests is None else query.where(flaky_hits.c.test.in_(tests))
    return sorted(map(_decode_hit, connection.scalars(query)), key=lambda hit: (hit.at, hit.number), reverse=True)
