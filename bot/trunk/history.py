"""The stored history that a branch's breaks are found in."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from datetime import datetime

from msgspec import Struct

from bot.context import files
from bot.context.repo import Repo
from bot.diagnosis.baseline import tested_something
from bot.model.jobs import Job
from bot.trunk import store
from bot.trunk.failures import Failure, failures_of
from bot.trunk.runs import removal, run_family
from bot.trunk.store import StoredCommit

_RECENT = 200  # commits that are read for every family; older ones only where a failure may reach back

ByFamily = dict[str, dict[int, tuple[Job, ...]]]  # and then by the commit's position


class History(Struct, frozen=True):
    commits: Sequence[StoredCommit]  # oldest first
    jobs: ByFamily
    failures: list[Failure]

    def runs_of(self, failure: Failure) -> Mapping[int, Sequence[Job]]:
        return self.jobs.get(run_family(failure.sightings[0].job.origin), {})

    @property
    def versions(self) -> frozenset[str]:
        return frozenset(_version(commit) for commit in self.commits if commit.digest)

    @property
    def tested_at(self) -> dict[str, datetime]:
        """When each family last finished."""
        times = {
            name: [job.ended_at for jobs in found.values() for job in jobs if job.ended_at and tested_something(job)]
            for name, found in self.jobs.items()
        }
        return {name: max(found) for name, found in times.items() if found}


def _version(commit: StoredCommit) -> str:
    return f"{commit.sha[:8]}:{(commit.digest or '')[:8]}"


async def read_history(repo: Repo, tip: str, watched: Collection[str], searched: Set[str]) -> History:
    """Of the families in `watched`, and of those that failed on a commit whose version is not in `searched`."""
    commits = (await store.lineage(repo.database, repo.id, tip, store.MOST_COMMITS))[::-1]
    positions = {commit.sha: position for position, commit in enumerate(commits)}
    recent, older = [one.sha for one in commits[-_RECENT:]], [one.sha for one in commits[:-_RECENT]]
    jobs: ByFamily = defaultdict(dict)

    async def read(shas: Sequence[str], families: Collection[str]) -> list[Failure]:
        stored = await store.jobs_on(repo.database, repo.id, shas, families) if shas and families else {}
        for (sha, name), found in stored.items():
            jobs[name][positions[sha]] = found
        return await asyncio.to_thread(
            lambda: [one for name in sorted(families) for one in failures_of(name, jobs[name])]
        )

    changed = {at for at, commit in enumerate(commits) if commit.digest and _version(commit) not in searched}
    # A pass that is read late shows where the next commit's failures began.
    shas = [commit.sha for at, commit in enumerate(commits) if at in changed or at - 1 in changed]
    families = {*watched, *await store.red_families(repo.database, repo.id, shas)}
    failures = await read(recent, families)
    if older:
        # A nightly job's last run, or a long failure's beginning, may lie further back.
        further = {name for name in families if not jobs[name]}
        further |= {one.family for one in failures if not (one.end or one.last_good)}
        failures = [one for one in failures if one.family not in further] + await read(older, further)
    still_failing = [one for one in failures if not one.end]
    await read(recent, {run_family(one.sightings[0].job.origin) for one in still_failing} - families)
    history = History(commits, dict(jobs), failures)
    await _end_removed(repo, history, still_failing)
    return history


async def _end_removed(repo: Repo, history: History, failures: Sequence[Failure]) -> None:
    tip = len(history.commits) - 1
    for failure in failures:
        last = failure.sightings[-1]
        if last.position == tip or not files.is_workflow(path := last.job.origin):
            continue
        now = await files.workflows_at(repo, history.commits[tip].sha)
        is_deleted = path not in now and path in await files.github_folder(repo, history.commits[last.position].sha)
        jobs, runs = history.jobs[failure.family], history.runs_of(failure)
        failure.end = removal(failure, jobs, runs, now.get(path), tip if is_deleted else None)
        failure.is_removed = failure.end is not None
