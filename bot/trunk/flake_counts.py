"""Counting flaky tests, for their page: the pull requests that they hit, and their runs on the default branch."""

import asyncio
from collections.abc import Sequence, Set
from datetime import datetime, timedelta

from bot.context.repo import Repo
from bot.db import facts
from bot.db.database import Database
from bot.diagnosis.flakiness import HISTORY
from bot.diagnosis.snapshot import TrunkResult
from bot.model.diagnosis import Diagnosis
from bot.model.jobs import Job
from bot.trunk import flakes, store
from bot.trunk.flakes import FlakeHistory, TrunkFlakes

# Up to this many results, the flaky tests are counted when their page is asked for; beyond it, by the sweep.
_COUNTED_ON_VIEW = 2000
_RECOUNT = timedelta(minutes=30)
_NOTE = "flakes"


async def keep_hits(repo: Repo, diagnosis: Diagnosis) -> None:
    if hits := flakes.hits(diagnosis, repo.now):
        await store.save_flake_hits(repo.database, repo.id, hits)


async def keep_retry_hits(
    repo: Repo, number: int, sha: str, mended: Sequence[tuple[Job, str]], only: Set[str] | None = None
) -> None:
    if hits := flakes.retry_hits(mended, number, sha, repo.now, only):
        await store.save_flake_hits(repo.database, repo.id, hits)


async def trunk_flakes(database: Database, repo_id: int, tip: str, now: datetime) -> TrunkFlakes | None:
    """None while the sweep has yet to count a large history."""
    if stored := await facts.note(database, repo_id, _NOTE, TrunkFlakes):
        return stored
    shas, families = await _scope(database, repo_id, tip, now)
    # Counted well before the limit is reached, so that a growing history is not left uncounted between two sweeps.
    small = len(shas) * len(families) <= 2 * _COUNTED_ON_VIEW
    return await _count(database, repo_id, shas, families, now) if small else None


async def recount_flakes(repo: Repo, tip: str) -> None:
    stored = await facts.note(repo.database, repo.id, _NOTE, TrunkFlakes)
    if stored and repo.now - stored.as_of < _RECOUNT:
        return
    shas, families = await _scope(repo.database, repo.id, tip, repo.now)
    if len(shas) * len(families) > _COUNTED_ON_VIEW:
        counted = await _count(repo.database, repo.id, shas, families, repo.now)
        await facts.save_note(repo.database, repo.id, _NOTE, counted)
    elif stored:
        await facts.delete_note(repo.database, repo.id, _NOTE)


async def _scope(database: Database, repo_id: int, tip: str, now: datetime) -> tuple[list[str], list[str]]:
    """The recent commits, oldest first, and the families that failed on any."""
    commits = await store.lineage(database, repo_id, tip, store.MOST_COMMITS)
    # Scheduled runs go on testing the last commit from before the period.
    end = next((index for index, commit in enumerate(commits) if commit.committed_at < now - HISTORY), len(commits))
    shas = [commit.sha for commit in reversed(commits[: end + 1])]
    return shas, await store.red_families(database, repo_id, shas)


async def _count(database: Database, repo_id: int, shas: list[str], families: list[str], now: datetime) -> TrunkFlakes:
    start = now - HISTORY
    known = {hit.flake.key: hit.flake for hit in await store.flake_hits(database, repo_id, start)}
    found: list[FlakeHistory] = []
    for family in families:
        stored = await store.jobs_on(database, repo_id, shas, [family])
        history = [
            TrunkResult(sha, tuple(job for job in stored.get((sha, family), ()) if (job.ended_at or start) >= start))
            for sha in shas
        ]
        found += await asyncio.to_thread(flakes.family_flakes, history, known)
    return TrunkFlakes(now, flakes.by_test(found))
