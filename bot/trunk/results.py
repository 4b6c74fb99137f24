"""Keeping the base branches' commits and results."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime, timedelta

from msgspec import structs

from bot.concurrency import each
from bot.config.schema import LogRule
from bot.context import files, notify
from bot.context.repo import Repo
from bot.context.survey import last_survey
from bot.db.pull_record import PullRecord
from bot.diagnosis.baseline import MOST_ANCESTORS, all_passed, findings_of, rounds, running_workflows, trunk_families
from bot.diagnosis.flakiness import HISTORY, flaky_sightings, retried_jobs
from bot.diagnosis.gather import retried
from bot.diagnosis.gather.evidence import EvidenceReader, digest
from bot.diagnosis.runs.families import with_families
from bot.diagnosis.snapshot import TrunkResult
from bot.diagnosis.store import pull_findings
from bot.github import git
from bot.github.errors import Unavailable
from bot.model.findings import without_excerpt
from bot.model.github import Commit
from bot.model.jobs import Job
from bot.model.records import RetriedJob
from bot.queue import intervals
from bot.queue.model import Followup, Timing
from bot.queue.schedule import Heard
from bot.trunk import store
from bot.trunk.runs import run_families
from bot.trunk.store import Families, StoredCommit

_MOST_COMMITS = 1500
_MOST_LOGS = 60  # of one commit, for the history; a baseline's are read when a pull request needs them
_CANCELLED_AT_ONCE = 3
_RESERVE = 0.5  # the share of the rate limit that filling in the history leaves alone


async def lineage(repo: Repo, sha: str, most: int = _MOST_COMMITS, until: datetime | None = None) -> list[StoredCommit]:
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
        await _store(repo, sha, await _with_evidence(repo, families, rules))
    active = await notify.active_pulls(repo)
    await repo.mark("pull", (one.number for one in active if sha in one.rerun.awaited_commits))
    awaited = sum(job.outcome == "pending" and not job.is_whole_run for jobs in families.jobs.values() for job in jobs)
    return Followup(awaited=awaited, interval=intervals.QUICK)


async def follow_commit(repo: Repo, sha: str, heard: Heard) -> Followup | None:
    """None if the commit must be read. A pass can wait, unless it may be a fix, or a baseline's first result."""
    commits = await store.lineage(repo.database, repo.id, sha, MOST_ANCESTORS + 1)
    if not (heard.is_progress and commits and commits[0].read_at):
        return None
    read_at = commits[0].read_at + (intervals.SLOWEST if heard.awaited > intervals.FEW_JOBS else intervals.SLOW)
    if repo.now >= read_at:
        return None
    watching = (one.diagnosis for one in await notify.active_pulls(repo) if sha in one.diagnosis.watched_commits)
    names = {name for one in watching for name in one.watched_families}
    names.update(await store.red_families(repo.database, repo.id, [commit.sha for commit in commits]))
    failed = await _last_results(repo, sha, names)
    undecided = [name for name in names if failed.get(name, True)]
    here = await store.jobs_on(repo.database, repo.id, [sha], undecided)
    ended = {event.id for event in heard.events if event.kind == "job" and event.conclusion}
    may_have_appeared = len(here) < len(undecided) and any(not event.conclusion for event in heard.events)
    if may_have_appeared or any(job.id in ended for jobs in here.values() for job in jobs):
        return None
    return heard.followup(read_at)


def _has_ended(jobs: Sequence[Job]) -> bool:
    return bool(jobs) and all(job.outcome != "pending" for job in jobs)


async def _last_results(repo: Repo, sha: str, names: Collection[str]) -> dict[str, bool]:
    """Whether each family's newest stored result up to this commit is a failure. One without a result is left out."""
    if not names:
        return {}
    shas = [commit.sha for commit in await store.lineage(repo.database, repo.id, sha, MOST_ANCESTORS + 1)]
    found: dict[str, bool] = {}
    for one in shas:
        if undecided := set(names) - found.keys():
            for (_, name), jobs in (await store.jobs_on(repo.database, repo.id, [one], undecided)).items():
                failed = any(job.failed for job in jobs)
                if failed or (_has_ended(jobs) and any(job.outcome == "passed" for job in jobs)):
                    found[name] = failed
    return found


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


async def _store(repo: Repo, sha: str, families: Families) -> None:
    changed = await store.changed_families(repo.database, repo.id, sha, families)
    # A job that has only started changes no verdict.
    results = {name for name in changed if any(job.outcome != "pending" for job in families.jobs.get(name, ()))}
    tips = (await last_survey(repo)).tips
    before = await _last_results(repo, sha, results)
    news = results - await _still_passing(repo, [sha, *tips.values()], families, before)
    flaky = [pair for family in news for pair in flaky_sightings([TrunkResult(sha, families.jobs[family])])]
    await retried.keep(repo, [RetriedJob(job, url, sha, sha) for job, url in retried_jobs(flaky)])
    telling = notify.refresh_after(repo, await _timing(repo, sha, families, news, before)) if news else nullcontext()
    async with telling:
        await store.save_families(repo.database, repo.id, sha, families, changed, repo.now)
    if ended := {name for name in results - news if _has_ended(families.jobs[name])}:
        # Their verdicts stand, but their comments name an ancestor as the baseline.
        watching = (one for one in await notify.active_pulls(repo) if sha in one.diagnosis.watched_commits)
        await repo.mark(
            "pull", (one.number for one in watching if ended & one.diagnosis.watched_families), "background"
        )
    if news:
        await repo.mark("group", (await last_survey(repo)).groups, "later")
        await repo.mark("trunk", tips if repo.hears_webhooks else ())


async def _still_passing(repo: Repo, shas: Sequence[str], families: Families, before: Mapping[str, bool]) -> set[str]:
    """The families that passed last time and go on passing, and have failed nowhere near these commits."""
    passing = {
        name
        for name, failed in before.items()
        if not failed and all(job.outcome == "pending" or job.conclusion == "success" for job in families.jobs[name])
    }
    near = [await store.lineage(repo.database, repo.id, sha, MOST_ANCESTORS + 1) for sha in shas if passing]
    return passing.difference(
        await store.red_families(repo.database, repo.id, {one.sha for some in near for one in some})
    )


async def _timing(
    repo: Repo, sha: str, families: Families, news: set[str], failed_before: Mapping[str, bool]
) -> Callable[[PullRecord], Timing | None]:
    """How soon a pull request must hear of the new results."""
    findings = findings_of(job for family in news for job in families.jobs[family])
    sharing, keys = await notify.sharing(repo, findings), {finding.key for finding in findings}
    excused = await pull_findings.excused_for_now(repo.database, repo.id)
    fixed = {
        name for name in news if failed_before.get(name) and any(map(all_passed, rounds(families.jobs[name])[-1:]))
    }

    def timing_for(record: PullRecord) -> Timing | None:
        if news.isdisjoint(record.diagnosis.watched_families):
            return None
        may_turn = record.number in sharing or not excused.get(record.number, keys) <= keys
        if may_turn or sha in record.diagnosis.watched_commits or record.merge.waiting:
            return "now"
        return "soon" if fixed & record.diagnosis.watched_families else "background"

    return timing_for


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
