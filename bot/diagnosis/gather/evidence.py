"""Asking a job's source what went wrong in it, and storing the answer so that it is read once."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial

import msgspec
from msgspec import structs

from bot.concurrency import each
from bot.config.schema import LogRule
from bot.context.repo import Repo
from bot.db import findings as stored
from bot.diagnosis.completeness import NO_LOG, depends_on_missing_log
from bot.diagnosis.excerpts import with_few_excerpts
from bot.diagnosis.sources.results import SOURCES
from bot.github.errors import Unavailable
from bot.model.findings import Reading
from bot.model.jobs import Evidence, Job
from bot.model.room import Room

# Raise it when signatures change, so that stored findings are not compared with fresh ones.
READER_VERSION = 2
_LOG_UPLOAD = timedelta(minutes=5)  # how long after its job a log may still appear
_LOG_TRIES = 3
_MOST_FINDINGS, _MOST_DIFFERENT = 2_000_000, 25_000


def digest(value: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(value, order="deterministic"), digest_size=12).hexdigest()


class EvidenceReader:
    def __init__(self, repo: Repo, rules: Sequence[LogRule]) -> None:
        self._repo = repo
        self._sources = {source.name: source(repo.api, rules) for source in SOURCES if source.gives_evidence}
        self.version = digest((READER_VERSION, rules))
        self._known: dict[str, Evidence] = {}  # each shard of a family asks for all the shards of its baseline
        self._room = Room(_MOST_FINDINGS, _MOST_DIFFERENT)

    async def attach(self, jobs: Iterable[Job]) -> tuple[Job, ...]:
        """The same jobs, the red ones with their evidence."""
        jobs = tuple(jobs)
        read = await each(self._attach(job) for job in jobs if job.red and job.source in self._sources)
        by_key = {job.key: job for job in read}
        return tuple(by_key.get(job.key, job) for job in jobs)

    async def passing_log(self, job: Job) -> Reading | None:
        """What a passing job's log shows, unless it is gone or cannot be read whole."""

        async def read() -> Reading:
            self._repo.progress(f"Reading a passing run of {job.full_name}")
            return await self._sources[job.source].passing_log(job)

        key = f"passing:{job.execution}:{self.version}"
        known: Reading | None = await self._repo.recall(key, Reading)
        # A log that is missing just after its job's end may still appear, so that answer is not kept for good.
        if known is None:
            known = await self._repo.remember(f"{key}:early" if self._has_just_ended(job) else key, Reading, read)
            if known != NO_LOG and self._has_just_ended(job):
                await self._repo.keep(key, known)
        return None if known.gap else known

    async def skipped_steps(self, job: Job) -> frozenset[str]:
        """The names of the steps that a finished job skipped."""
        read = partial(self._sources[job.source].skipped_steps, job)
        key = f"skipped-steps:{job.run_id}:{job.attempt}"
        return (await self._repo.remember(key, dict[int, frozenset[str]], read)).get(job.execution, frozenset())

    def _has_just_ended(self, job: Job) -> bool:
        return job.ended_at is not None and self._repo.now - job.ended_at < _LOG_UPLOAD

    async def _attach(self, job: Job) -> Job:
        revision = self._sources[job.source].revision(job)
        key = f"evidence:{job.execution}:{digest((self.version, revision))}"
        async with self._repo.memory.lock(self._repo.id, key):
            if key not in self._known:
                self._known[key] = await self._recall_or_read(job, key)
            return structs.replace(job, evidence=self._known[key])

    async def _recall_or_read(self, job: Job, key: str) -> Evidence:
        repo, just_ended = self._repo, self._has_just_ended(job)
        for name in (key, f"{key}:early") if just_ended else (key,):
            if known := await stored.evidence(repo.database, repo.id, name):
                self._room.take(known)
                return known
        repo.progress(f"Reading {job.full_name}")
        evidence = structs.replace(await self._sources[job.source].evidence(job), reader=self.version)
        # A job is cut only before it is stored, so that its verdict is the same at each refresh.
        evidence = self._room.fitted(await asyncio.to_thread(with_few_excerpts, evidence))
        self._room.take(evidence)
        if just_ended and depends_on_missing_log(evidence):
            tries = repo.memory.missing_logs[job.execution] = repo.memory.missing_logs.get(job.execution, 0) + 1
            if tries < _LOG_TRIES and repo.hears_webhooks:
                raise Unavailable(f"The log of job {job.execution} is not there yet")
            key += ":early"
        await stored.save_evidence(repo.database, repo.id, key, evidence, repo.now)
        return evidence
