"""Keeping the base branches' commits and results."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import structs

from bot.concurrency import each
from bot.config.schema import LogRule
from bot.context import files, notify
from bot.context.repo import Repo
from bot.diagnosis.baseline import running_workflows, trunk_families
from bot.diagnosis.flakiness import HISTORY
from bot.diagnosis.gather.evidence import EvidenceReader, digest
from bot.diagnosis.runs.families import with_families
from bot.github import git
from bot.github.errors import Unavailable
from bot.model.findings import without_excerpt
from bot.model.github import Commit
from bot.model.jobs import Job
from bot.queue import intervals
from bot.queue.model import Followup
from bot.trunk import store
from bot.trunk.news import store_results
from bot.trunk.runs import run_families
from bot.trunk.store import Families, StoredCommit

_MOST_LOGS = 60  # of one commit, for the history; a baseline's are read when a pull request needs them
_CANCELLED_AT_ONCE = 3
_RESERVE = 0.5  # the share of the rate limit that filling in the history leaves alone


async def lineage(
    repo: Repo, sha: str, most: int = store.MOST_COMMITS, until: datetime | None = None
) -> list[StoredCommit]:
    """A commit and its first-parent ancestors, newest first, up to the first that is older than `until`."""
    chain: list[StoredCommit] = []
    wanted: str | None = sha
    while wanted and len(chain) < most:
        size = min(most - len(chain), 200)
        part = await store.lineage(repo.database, repo.id, wanted, size)
        if not part:
            await store.add_commits(
                repo.database, repo.id, _first_parents(await git.commits_from(repo.api, wanted), wanted)
            )
            part = await store.lineage(repo.database, repo.id, wanted, size)
        for commit in part:
            chain.append(commit)
            if until and commit.committed_at < until:
                return chain
        wanted = chain[-1].parent
    return chain


def _first_parents(listed: Sequence[Commit], sha: str) -> list[Commit]:
    by_sha = {commit.sha: commit for commit in listed}
    if sha not in by_sha:
        raise Unavailable(f"GitHub did not list commit {sha}")
    chain = [by_sha[sha]]
    while parent := by_sha.get(chain[-1].parent or ""):
        chain.append(parent)
    return chain


async def read_families(repo: Repo, sha: str, default_tip: str | None) -> Families:
    """The default branch's workflows say which jobs are shards."""
    results = await repo.results(sha)
    workflows = await files.workflows_at(repo, default_tip) if default_tip and results.runs else {}
    jobs = trunk_families(with_families(results, workflows)) | run_families(results)
    settled = all(run.ended for run in results.runs) and all(job.outcome != "pending" for job in results.jobs)
    return Families(jobs, digest(jobs), settled, running_workflows(results))


async def refresh_commit(repo: Repo, sha: str) -> Followup:
    async with repo.exclusive(f"commit-results:{sha}"):
        tip = await files.default_tip(repo)
        families = await read_families(repo, sha, tip)
        rules = (await files.config_at(repo, tip)).config.log_rules if tip else ()
        await store_results(repo, sha, await _with_evidence(repo, families, rules))
    active = await notify.active_pulls(repo)
    await repo.mark("pull", (one.number for one in active if sha in one.rerun.awaited_commits))
    awaited = sum(job.outcome == "pending" and not job.is_whole_run for jobs in families.jobs.values() for job in jobs)
    return Followup(awaited=awaited, interval=intervals.QUICK)


async def _with_evidence(repo: Repo, families: Families, rules: Sequence[LogRule]) -> Families:
    reader = EvidenceReader(repo, rules)
    every = [job for jobs in families.jobs.values() for job in jobs if not job.is_whole_run]
    found = await reader.attach([job for job in every if job.outcome == "failed"][:_MOST_LOGS])
    # GitHub calls a time-out cancelled, and only its annotation tells. The jobs that ran longest are asked first.
    cancelled = sorted((job for job in every if job.outcome == "cancelled" and job.annotations), key=_duration)[::-1]
    for start in range(0, min(len(cancelled), _MOST_LOGS), _CANCELLED_AT_ONCE):
        timed_out = [job for job in await reader.attach(cancelled[start : start + _CANCELLED_AT_ONCE]) if job.failed]
        found += tuple(timed_out)
        if not timed_out:
            break
    read = await asyncio.to_thread(lambda: {job.key: _without_excerpts(job) for job in found})
    jobs = {family: tuple(read.get(job.key, job) for job in members) for family, members in families.jobs.items()}
    return structs.replace(families, jobs=jobs)


def _duration(job: Job) -> timedelta:
    return job.ended_at - job.started_at if job.ended_at and job.started_at else timedelta()


def _without_excerpts(job: Job) -> Job:
    if job.evidence is None:
        return job
    findings = tuple(map(without_excerpt, job.findings))
    reading = structs.replace(job.evidence.reading, findings=findings, versions=())
    evidence = structs.replace(job.evidence, reading=reading)
    return structs.replace(job, evidence=evidence, output="")


async def fill_history(repo: Repo, tip: str, budget: int) -> None:
    """Reads the unread commits of the last two weeks, newest first, until `budget` requests are spent."""
    commits = await lineage(repo, tip, until=repo.now - HISTORY)
    await fill_commits(repo, commits, budget)
    if repo.now - commits[0].committed_at < HISTORY and repo.api.transport.limits.share_left >= _RESERVE:
        # Every pull request needs the workflows, so they are read before the first one has to wait for them.
        await files.workflows_at(repo, tip)


async def fill_commits(
    repo: Repo, commits: Sequence[StoredCommit], budget: float, at_once: int = 1, reserve: float = _RESERVE
) -> None:
    limits = repo.api.transport.limits
    allowed = limits.spent + budget
    unread = [commit.sha for commit in commits if commit.digest is None]
    for start in range(0, len(unread), at_once):
        if limits.spent >= allowed or limits.share_left < reserve:
            return
        repo.progress(f"Reading the history at {unread[start][:7]}")
        await each(refresh_commit(repo, sha) for sha in unread[start : start + at_once])
