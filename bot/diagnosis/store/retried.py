"""Jobs that passed on a retry."""

from collections.abc import Sequence, Set
from datetime import datetime

import msgspec
from msgspec import structs
from sqlalchemy import Connection, select

from bot.db.database import put, reads, writes
from bot.db.findings import Unpacker, pack_jobs
from bot.db.schema import retried_jobs
from bot.model.records import RetriedJob

_MOST_READ = 200
_decode = msgspec.json.Decoder(RetriedJob).decode


@reads
def with_findings(
    connection: Connection, repo_id: int, keys: Set[str], since: datetime, until: datetime
) -> list[RetriedJob]:
    table = retried_jobs.c
    recent = select(table.job, table.finding_keys).where(
        table.repo_id == repo_id, table.failed_at.between(since, until)
    )
    rows = connection.execute(recent.order_by(table.failed_at.desc()))
    jobs = [row.job for row in rows if not keys.isdisjoint(row.finding_keys.split())][:_MOST_READ]
    query = select(table.record).where(table.repo_id == repo_id, table.job.in_(jobs))
    # Later ones come first, so that the earliest is the one that a comment keeps naming.
    found = map(_decode, connection.scalars(query.order_by(table.failed_at.desc(), table.job))) if jobs else ()
    unpacker = Unpacker(connection, repo_id)
    return [structs.replace(one, job=unpacker.job(one.job)) for one in found]


@writes
def save(connection: Connection, repo_id: int, retried: Sequence[RetriedJob], now: datetime) -> None:
    rows = [
        {
            "repo_id": repo_id,
            "job": f"{one.job.key}:{one.commit}",
            "failed_at": one.job.ended_at or now,
            "finding_keys": " ".join({finding.key for finding in one.job.findings}),
            "record": msgspec.json.encode(structs.replace(one, job=pack_jobs(connection, repo_id, [one.job], now)[0])),
        }
        for one in retried
    ]
    put(connection, retried_jobs, rows)
