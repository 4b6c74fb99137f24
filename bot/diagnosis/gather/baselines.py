"""Gathering what the base branch says about the jobs that failed."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import takewhile

from msgspec import structs

from bot.concurrency import each
from bot.config.schema import LogRule
from bot.context import files
from bot.context.repo import Repo
from bot.diagnosis.attribution import Flakes, Sightings
from bot.diagnosis.baseline import (
    MOST_ANCESTORS,
    baseline_at,
    choose_baseline,
    findings_of,
    finished,
    never_ran,
    passing_run,
    rounds,
    stand_in,
)
from bot.diagnosis.blame import paths_meant
from bot.diagnosis.flakiness import HISTORY, flaky_sightings
from bot.diagnosis.gather import merged, retried
from bot.diagnosis.gather.evidence import EvidenceReader
from bot.diagnosis.gather.history import family_history
from bot.diagnosis.reverts import reverts, tainted
from bot.diagnosis.runs.families import family
from bot.diagnosis.sameness import source_lines
from bot.diagnosis.snapshot import BaseResults, Reference, Trunk, TrunkResult
from bot.diagnosis.untested import passes_of
from bot.github import git
from bot.model.diagnosis import Change
from bot.model.jobs import Job
from bot.model.records import LandedPull
from bot.model.room import is_left_out
from bot.trunk import store as trunk_store
from bot.trunk.results import lineage, read_families
from bot.trunk.store import Families, StoredCommit

_ANCESTORS_AT_ONCE = 5
_MOST_DIFFS = 5  # for one job, to see whether the base branch moved a finding's line


async def gather_trunk(
    repo: Repo, change: Change, tip: str, jobs: Sequence[Job], rules: Sequence[LogRule], thorough: bool
) -> Trunk:
    failed = [job for job in jobs if job.failed and not job.is_whole_run and not job.machinery_failed]
    landed = tuple(pull for pull in await merged.last_merged(repo, change.branch) if pull.number != change.number)
    if not failed or change.merge_base == change.head:
        # A head that is on the base branch would be its own baseline.
        return Trunk(landed=landed, as_of=repo.now)
    repo.progress("Reading the base branch")
    ancestors = await lineage(repo, change.merge_base, MOST_ANCESTORS + 1)
    branch = await lineage(repo, tip, until=min(repo.now - HISTORY, *(commit.committed_at for commit in ancestors)))
    on_branch = {commit.sha for commit in branch}
    everything = branch + [commit for commit in ancestors if commit.sha not in on_branch]
    excluded = tainted(change, everything, await _reverted_files(repo, everything))
    if change.landed_as in on_branch:
        # From its landing on, the branch holds the change itself.
        excluded |= {commit.sha for commit in branch[: [one.sha for one in branch].index(change.landed_as) + 1]}
    usable = [commit for commit in branch if commit.sha not in excluded]

    default_tip = tip if change.branch == repo.record.default_branch else await files.default_tip(repo)
    evidence = EvidenceReader(repo, rules)
    search = _Search(repo, evidence, default_tip, usable, excluded, landed, thorough)
    found = await each(search.results_for(job, _starting_point(job, change, branch, ancestors[0])) for job in failed)
    baselines = {base.candidates[-1].sha for base in found if base.candidates}
    history = await family_history(repo, evidence, default_tip, usable, failed, baselines)
    pairs = list(zip(failed, found, strict=True))
    sightings = lru_cache(2)(Sightings.of)  # shards have one baseline
    wanted = await asyncio.to_thread(
        lambda: [_commits_to_diff(change, job, base, history[family(job)], sightings) for job, base in pairs]
    )
    found = await each(_with_differences(repo, base, shas) for base, shas in zip(found, wanted, strict=True))
    mended = await retried.evidence_for(repo, change, failed, {commit.sha for commit in usable}, evidence.version)
    breaks = await trunk_store.breaks_of(repo.database, repo.id, change.branch, repo.now - HISTORY)
    by_job = {job.key: base for job, base in zip(failed, found, strict=True)}
    return Trunk(by_job, history, landed, repo.now, tuple(breaks), mended)


def _starting_point(job: Job, change: Change, branch: Sequence[StoredCommit], merge_base: StoredCommit) -> str:
    """The commit that the job really tested against, if its log names a credible one."""
    tested = job.evidence.reading.tested if job.evidence and job.event == "pull_request" else None
    if tested and change.head.startswith(tested.head):
        shas = [commit.sha for commit in branch]
        if merge_base.sha in shas:
            later = shas[: shas.index(merge_base.sha)]
        else:
            # The merge base is not on the first-parent line, so only dates can tell which commits are later.
            later = [commit.sha for commit in branch if commit.committed_at >= merge_base.committed_at]
        return next((sha for sha in later if sha.startswith(tested.base)), merge_base.sha)
    return merge_base.sha


async def _reverted_files(repo: Repo, commits: Sequence[StoredCommit]) -> dict[str, tuple[str, ...]]:
    async def files_of(sha: str) -> tuple[str, ...]:
        async def read() -> tuple[str, ...]:
            return tuple(file.filename for file in (await git.commit(repo.api, sha)).files)

        return await repo.remember(f"commit-files:{sha}", tuple[str, ...], read)

    shas = list({revert.landed.sha for revert in reverts(commits) if revert.landed})
    return dict(zip(shas, await each(map(files_of, shas)), strict=True))


async def _with_differences(repo: Repo, base: BaseResults, wanted: Sequence[str]) -> BaseResults:
    shas = [sha for sha in dict.fromkeys(wanted) if sha != base.tested][:_MOST_DIFFS]
    listed = await each(files_between(repo, sha, base.tested) for sha in shas)
    return structs.replace(base, differing=dict(zip(shas, listed, strict=True)))


def _commits_to_diff(
    change: Change, job: Job, base: BaseResults, history: Sequence[TrunkResult], sightings: Callable[..., Sightings]
) -> list[str]:
    """Which files the base branch changed is asked only where a line number hangs on the answer."""
    printed = {path for finding in job.findings for path, _ in source_lines(finding)}
    wanted = [change.merge_base] if any(paths_meant(path, change.files) for path in printed) else []
    if printed:
        compared = [choose_baseline(job, base.candidates), baseline_at(job, base.newest) if base.newest else None]
        groups: list[Sightings] = [Flakes(flaky_sightings(history))]
        for group in groups + [sightings(there.sha, there.failed) for there in compared if there]:
            for finding in job.findings:
                answer = group.known.compare(finding, lambda path: bool(paths_meant(path, change.files)))
                if answer.other and answer.likeness == "other_line":
                    wanted.append(group[answer.other].sha)
    return wanted


async def files_between(repo: Repo, one: str, other: str) -> tuple[str, ...]:
    async def read() -> tuple[str, ...]:
        comparison = await git.compare(repo.api, one, other)
        if comparison.merge_base_commit.sha == other:
            comparison = await git.compare(repo.api, other, one)
        return tuple(file.filename for file in comparison.files)

    return await repo.remember(f"files-between:{one}:{other}", tuple[str, ...], read)


def _ended(job: Job) -> Job:
    """What was still running at the merge is stored no further, and must not be waited for."""
    return structs.replace(job, outcome="cancelled") if job.outcome == "pending" else job


def _finished(job: Job, looked_at: Sequence[TrunkResult]) -> TrunkResult | None:
    return looked_at[-1] if looked_at and baseline_at(job, looked_at[-1]) else None


class _Search:
    """Walks the base branch from the commit that each job tested, and reads each commit once for all of them."""

    def __init__(
        self,
        repo: Repo,
        evidence: EvidenceReader,
        default_tip: str | None,
        branch: Sequence[StoredCommit],
        excluded: frozenset[str],
        landed: Sequence[LandedPull],
        thorough: bool,
    ) -> None:
        self._repo = repo
        self._evidence = evidence
        self._default_tip = default_tip
        self._branch = branch
        self._excluded = excluded
        self._landed = landed
        self._trusts_the_store = repo.hears_webhooks and not thorough
        self._lineages: dict[str, list[StoredCommit]] = {}
        self._fresh: dict[str, Families] = {}
        self._stored: dict[str, dict[str, tuple[Job, ...]]] = {}  # by family and commit

    async def results_for(self, job: Job, tested: str) -> BaseResults:
        ancestors = await self._lineage(tested)
        later = self._after(tested, ancestors)
        candidates, newest = await each([self._until_finished(job, ancestors), self._newest(job, later)])
        walk = self._until_finished
        if job.has_workflow and ancestors and await self._never_runs(job, candidates):
            walk = partial(self._stand_ins, await merged.landed_as(self._repo, [one.sha for one in ancestors + later]))
            candidates, newest = await walk(job, ancestors), await walk(job, later[::-1])
        baseline = choose_baseline(job, candidates)
        needs_following = baseline and baseline.failed and baseline.sha != tested
        following = await walk(job, later[:MOST_ANCESTORS]) if needs_following else ()
        return BaseResults(
            tested=tested,
            candidates=candidates,
            following=_finished(job, following),
            newest=_finished(job, newest),
            later=frozenset(commit.sha for commit in later),
            reference=await self._reference(job, ancestors, later) if job.writes_log else None,
            usually_skipped=await self._usually_skipped(job),
        )

    def _after(self, tested: str, ancestors: Sequence[StoredCommit]) -> list[StoredCommit]:
        """The branch's commits since the tested one, oldest first."""
        known = {tested, *(commit.sha for commit in ancestors)}
        later = list(takewhile(lambda commit: commit.sha not in known, self._branch))
        return later[::-1] if len(later) < len(self._branch) else []

    async def _newest(self, job: Job, later: Sequence[StoredCommit]) -> tuple[TrunkResult, ...]:
        """The results back from the tip. A server asks GitHub only if what it has stored would excuse the job."""
        if self._repo.hears_webhooks:
            stored = await self._stored_jobs(later, family(job))
            results = [TrunkResult(commit.sha, stored[commit.sha]) for commit in reversed(later)]
            newest = next((result for result in results if baseline_at(job, result)), None)
            if not (newest and any(other.failed for result in results for other in result.jobs)):
                return ()
            if not self._may_excuse(job, newest):
                return (newest,)
        return await self._until_finished(job, later[::-1][:MOST_ANCESTORS])

    def _may_excuse(self, job: Job, result: TrunkResult) -> bool:
        failed = [other for other in result.jobs if other.failed]
        is_read = all(other.evidence and other.evidence.reader == self._evidence.version for other in failed)
        is_read = is_read and not any(map(is_left_out, failed))
        return not is_read or not {one.key for one in job.findings}.isdisjoint(one.key for one in findings_of(failed))

    async def _never_runs(self, job: Job, candidates: Sequence[TrunkResult]) -> bool:
        if not never_ran(job, candidates):
            return False
        stored = await self._stored_jobs(self._branch, family(job))
        return never_ran(job, (TrunkResult(sha, jobs) for sha, jobs in stored.items()))

    async def _stand_ins(
        self, landed: Mapping[str, LandedPull], job: Job, commits: Sequence[StoredCommit]
    ) -> tuple[TrunkResult, ...]:
        """Like `_until_finished`, from the pull requests that landed as these commits."""
        looked_at = []
        for commit in commits:
            result = stand_in(job, landed[commit.sha]) if commit.sha in landed else TrunkResult(commit.sha, ())
            looked_at.append(structs.replace(result, jobs=tuple(map(_ended, await self._evidence.attach(result.jobs)))))
            if baseline_at(job, looked_at[-1]):
                break
        return tuple(looked_at)

    async def _until_finished(self, job: Job, commits: Sequence[StoredCommit]) -> tuple[TrunkResult, ...]:
        """Every commit that was looked at, up to the first on which the job finished."""
        name, looked_at = family(job), []
        for position, commit in enumerate(commits):
            if position % _ANCESTORS_AT_ONCE == 1:
                ahead = commits[position : position + _ANCESTORS_AT_ONCE]
                await each(self._result(job, later, commits) for later in ahead if not later.settled)
            # Stored results may be stale, so those of a finished commit are trusted only to skip it.
            stored = await self._stored_jobs(commits, name) if position and commit.settled else None
            if stored is not None and all(other.outcome == "skipped" for other in stored[commit.sha]):
                looked_at.append(TrunkResult(commit.sha, ()))
                continue
            result = await self._result(job, commit, commits)
            looked_at.append(structs.replace(result, jobs=await self._evidence.attach(result.jobs)))
            if baseline_at(job, looked_at[-1]):
                break
        return tuple(looked_at)

    async def _result(self, job: Job, commit: StoredCommit, commits: Sequence[StoredCommit]) -> TrunkResult:
        """From GitHub, unless the commit still runs, and webhooks keep what is stored of the job up to date.

        Such a commit costs several requests at every read. What is stored is used only if it is a finished result, or
        was read after the job failed, so that a failure is never first judged by an older state of the commit.
        """
        if self._trusts_the_store and commit.digest and not commit.settled and commit.sha not in self._fresh:
            stored = (await self._stored_jobs(commits, family(job)))[commit.sha]
            is_read_since = commit.read_at and job.ended_at and commit.read_at > job.ended_at
            is_current = is_read_since or any(map(finished, rounds(stored)[-1:]))
            if stored and is_current and all(other.has_attempts for other in stored):
                return TrunkResult(commit.sha, stored)
        families = await self._read(commit)
        return TrunkResult(commit.sha, families.jobs.get(family(job), ()), job.origin in families.running)

    async def _reference(
        self, job: Job, ancestors: Sequence[StoredCommit], later: Sequence[StoredCommit]
    ) -> Reference | None:
        """A pass before the tested commit is preferred, since a later one may run what the change never had."""
        found = await self._last_pass(job, ancestors) or await self._other_pass(job, ancestors, later)
        reading = await self._evidence.passing_log(found[1]) if found else None
        return Reference(*found, reading) if found and reading else None

    async def _last_pass(self, job: Job, ancestors: Sequence[StoredCommit]) -> tuple[str, Job] | None:
        name = family(job)
        for commit in ancestors:
            if commit.sha in self._fresh or not commit.settled:
                jobs = (await self._result(job, commit, ancestors)).jobs
            else:
                jobs = (await self._stored_jobs(ancestors, name))[commit.sha]
            if passed := passing_run(job, jobs):
                return commit.sha, passed
        return None

    async def _other_pass(
        self, job: Job, ancestors: Sequence[StoredCommit], later: Sequence[StoredCommit]
    ) -> tuple[str, Job] | None:
        """Among what is stored: further back, since the tested commit, or on a merged pull request."""
        name, near = family(job), {commit.sha for commit in (*ancestors, *later)}
        commits = [*(commit for commit in self._branch if commit.sha not in near), *later]
        stored = await self._stored_jobs(commits, name)
        results = [(commit.sha, stored[commit.sha]) for commit in commits]
        results += [(pull.head, tuple(one for one in pull.jobs if family(one) == name)) for pull in self._landed]
        return next(((sha, passed) for sha, jobs in results if (passed := passing_run(job, jobs))), None)

    async def _usually_skipped(self, job: Job) -> frozenset[str]:
        passes = [max(runs, key=lambda one: one.id) for pull in self._landed if (runs := passes_of(job, pull))]
        steps = frozenset(job.evidence.skipped_steps if job.evidence and passes else ())
        for passed in passes:
            if steps:
                steps &= await self._evidence.skipped_steps(passed)
        return steps

    async def _lineage(self, start: str) -> list[StoredCommit]:
        async with self._repo.memory.lock(self, "lineage", start):
            if start not in self._lineages:
                commits = await lineage(self._repo, start, MOST_ANCESTORS + 1 + len(self._excluded))
                usable = [commit for commit in commits if commit.sha not in self._excluded]
                self._lineages[start] = usable[: MOST_ANCESTORS + 1]
            return self._lineages[start]

    async def _stored_jobs(self, commits: Sequence[StoredCommit], name: str) -> dict[str, tuple[Job, ...]]:
        async with self._repo.memory.lock(self, "stored", name):
            known = self._stored.setdefault(name, {})
            if shas := [commit.sha for commit in commits if commit.sha not in known]:
                found = await trunk_store.jobs_on(self._repo.database, self._repo.id, shas, [name], most=0)
                known |= {sha: self._repo.known_by_now(found.get((sha, name), ())) for sha in shas}
            return known

    async def _read(self, commit: StoredCommit) -> Families:
        async with self._repo.memory.lock(self, commit.sha):
            if commit.sha not in self._fresh:
                self._fresh[commit.sha] = families = await read_families(self._repo, commit.sha, self._default_tip)
                if families.digest != commit.digest:
                    await self._repo.mark("commit", [commit.sha])
            return self._fresh[commit.sha]
