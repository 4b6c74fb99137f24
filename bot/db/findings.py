"""Storing a finding once, however many jobs have it.

A job with few findings holds them itself. One with many refers to batches, which are named by their content.
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from threading import Lock
from weakref import WeakValueDictionary

import msgspec
from cachetools import LRUCache, cached
from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, select, update

from bot.db.database import put, reads, writes
from bot.db.schema import facts, finding_batches
from bot.model.findings import Finding, Reading, interned
from bot.model.jobs import Evidence, Job
from bot.model.room import FEW, LEFT_OUT, Room

_BATCHES_SEARCHED = 8  # the last that were used
_FINDINGS_CACHED = 40_000
MOST_UNPACKED = 4_000_000  # findings, by one query
_MOST_DIFFERENT = 40_000
_GONE = "its stored findings are gone"
_table = finding_batches.c
# It runs for each failed job, and building a statement takes longer than running it.
_FACT = select(facts.c.value).where(facts.c.repo_id == bindparam("repo_id"), facts.c.key == bindparam("key"))
# Tasks that read the same history at the same time share it.
_in_use: WeakValueDictionary[tuple[int, Reading], Reading] = WeakValueDictionary()


class _Packed(Struct, frozen=True):
    batches: list[str]
    own: list[Finding]
    # From one finding's position to the next, in the batches and then `own`. Differences compress better.
    steps: list[int]


def _compressed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value))


@cached(LRUCache(_FINDINGS_CACHED, len), key=lambda connection, repo_id, digest: (repo_id, digest), lock=Lock())
def _batch(connection: Connection, repo_id: int, digest: str) -> Sequence[Finding]:
    stored = connection.scalar(select(_table.findings).where(_table.repo_id == repo_id, _table.digest == digest))
    if stored is None:
        raise LookupError(digest)
    return [interned(one) for one in msgspec.json.decode(zlib.decompress(stored), type=list[Finding])]


def _pack(connection: Connection, repo_id: int, evidence: Evidence, now: datetime) -> Evidence:
    findings = evidence.reading.findings
    if len(findings) <= FEW:
        return evidence
    rest = set(findings)
    batches: dict[str, Sequence[Finding]] = {}
    recent = select(_table.digest).where(_table.repo_id == repo_id).order_by(_table.used_at.desc(), _table.digest)
    for digest in connection.scalars(recent.limit(_BATCHES_SEARCHED)).all():
        if len(rest) > FEW and not rest.isdisjoint(batch := _batch(connection, repo_id, digest)):
            batches[digest] = batch
            rest.difference_update(batch)
    for digest in sorted(batches):
        here = (_table.repo_id == repo_id, _table.digest == digest, _table.used_at < now)
        connection.execute(update(finding_batches).where(*here).values(used_at=now))
    own = [finding for finding in dict.fromkeys(findings) if finding in rest]
    if len(own) > FEW:
        stored = _compressed(own)
        digest = hashlib.blake2b(stored, digest_size=16).hexdigest()
        put(connection, finding_batches, [{"repo_id": repo_id, "digest": digest, "used_at": now, "findings": stored}])
        batches[digest], own = own, []
    listed = [finding for part in (*batches.values(), own) for finding in part]
    positions = {finding: position for position, finding in enumerate(listed)}
    steps = [after - before for before, after in pairwise([0, *(positions[finding] for finding in findings)])]
    packed = _compressed(_Packed(list(batches), own, steps))
    return structs.replace(evidence, reading=structs.replace(evidence.reading, findings=(), packed=packed))


def _unpack(connection: Connection, repo_id: int, evidence: Evidence) -> Evidence:
    if not evidence.reading.packed:
        return evidence.with_findings(map(interned, evidence.reading.findings))
    key = repo_id, evidence.reading
    reading = _in_use.get(key) or _in_use.setdefault(key, _unpacked(connection, *key))
    return structs.replace(evidence, reading=reading)


def _unpacked(connection: Connection, repo_id: int, reading: Reading) -> Reading:
    packed = msgspec.json.decode(zlib.decompress(reading.packed), type=_Packed)
    try:
        listed = [finding for digest in packed.batches for finding in _batch(connection, repo_id, digest)]
    except LookupError:
        return _without_findings(reading, _GONE)
    listed += map(interned, packed.own)
    return structs.replace(reading, findings=tuple(map(listed.__getitem__, accumulate(packed.steps))), packed=b"")


def _without_findings(reading: Reading, gap: str) -> Reading:
    return structs.replace(reading, gap=gap, packed=b"", printed=b"")


def pack_jobs(connection: Connection, repo_id: int, jobs: Iterable[Job], now: datetime) -> tuple[Job, ...]:
    """The jobs as they are stored. Call it in the transaction that stores them."""
    return tuple(
        structs.replace(job, evidence=_pack(connection, repo_id, job.evidence, now)) if job.evidence else job
        for job in jobs
    )


class Unpacker:
    """Gives the stored jobs of one query their findings. When it is full, large jobs are left without."""

    def __init__(self, connection: Connection, repo_id: int, most: int = MOST_UNPACKED) -> None:
        self._connection, self._repo_id = connection, repo_id
        self._room = Room(most, _MOST_DIFFERENT)

    def job(self, job: Job) -> Job:
        if (stored := job.evidence) is None:
            return job
        if stored.reading.packed and self._room.is_full:
            found = structs.replace(stored, reading=_without_findings(stored.reading, LEFT_OUT))
        else:
            self._room.take(found := _unpack(self._connection, self._repo_id, stored))
        return structs.replace(job, evidence=found)

    def jobs(self, jobs: Iterable[Job]) -> tuple[Job, ...]:
        return tuple(map(self.job, jobs))


@writes
def save_evidence(connection: Connection, repo_id: int, key: str, evidence: Evidence, now: datetime) -> None:
    value = msgspec.json.encode(_pack(connection, repo_id, evidence, now))
    put(connection, facts, [{"repo_id": repo_id, "key": key, "value": value, "stored_at": now}])


@reads
def evidence(connection: Connection, repo_id: int, key: str) -> Evidence | None:
    stored = connection.scalar(_FACT, {"repo_id": repo_id, "key": key})
    found = _unpack(connection, repo_id, msgspec.json.decode(stored, type=Evidence)) if stored else None
    return found if found and found.reading.gap != _GONE else None
