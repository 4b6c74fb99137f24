"""Reading what tells a pull request's own runs from the others on its head."""

import re
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from datetime import datetime, timedelta

from msgspec import structs

from bot.concurrency import each
from bot.context import files
from bot.context.repo import Repo
from bot.db import pulls as db_pulls
from bot.diagnosis.runs import origins as runs_origins
from bot.diagnosis.runs.origins import Origin, Origins, Provenance, PullHistory
from bot.github import actions, issues, pulls
from bot.github.errors import Refused
from bot.merge.heads import BASE_CHANGES
from bot.merge.landed.stale_base import has_landed_in
from bot.model.github import IssueEvent, Pull
from bot.model.jobs import Job, Results, Run

_CHECKED_OUT = re.compile(rb"refs/remotes/pull/(\d{1,9})/(?:merge|head)")
_CHECKOUT_WITHIN = 2**20  # bytes from a log's start
_LOGS_TRIED = 3  # of one run, since not every job checks out the code
_DELAY = timedelta(minutes=5)  # by which a run may follow its event, or a log its job


async def own_results(repo: Repo, pull: Pull, results: Results) -> tuple[Results, Provenance]:
    runs = [run for run in results.runs if run.event.startswith("pull_request")]
    if not runs:
        return results, Provenance()
    since = min(run.created_at for run in runs)
    own = await _history(repo, pull, since)
    known = await db_pulls.pulls_at(repo.database, repo.id, pull.head.sha)
    is_shared = known - {pull.number} or runs_origins.may_be_shared(own, runs)
    others = await _other_pulls(repo, pull, runs, since) if is_shared else []
    histories = [own, *await each(_history(repo, other, since) for other in others)]
    candidates = {one.number: one for one in (pull, *others)}
    found = await each(
        _narrowed(repo, run, runs_origins.possible_origins(run, histories), candidates, results.jobs) for run in runs
    )
    origins = dict(zip((run.id for run in runs), found, strict=True))
    counted, provenance = runs_origins.own_results(
        pull, results, origins, await _landed_bases(repo, pull, runs, origins)
    )
    siblings = tuple(other.number for other in others if other.is_open and other.head.sha == pull.head.sha)
    return counted, structs.replace(provenance, siblings=siblings)


async def _history(repo: Repo, pull: Pull, since: datetime) -> PullHistory:
    async def old_base(event: IssueEvent) -> str:
        return await repo.remember(f"old-base:{event.id}", str, lambda: pulls.base_before(repo.api, event.node_id))

    # If nothing has been done to it since before the first run, it was then as it is now.
    events = [] if pull.updated_at < since else await issues.events(repo.api, pull.number)
    changes = [event for event in events if event.event in BASE_CHANGES and event.created_at >= since]
    old_bases = zip((event.created_at for event in changes), await each(map(old_base, changes)), strict=True)
    return PullHistory(pull, tuple(events), tuple(old_bases))


async def _other_pulls(repo: Repo, pull: Pull, runs: Sequence[Run], since: datetime) -> list[Pull]:
    """Those from the runs' branches, unless they were closed before any of the runs."""
    branches = {(run.owner, run.branch) for run in runs if run.owner and run.branch}
    listed = await each(pulls.newest_from(repo.api, owner, branch) for owner, branch in sorted(branches))
    return [
        other
        for some in listed
        for other in some
        if other.number != pull.number and (other.is_open or (other.closed_at or since) > since - _DELAY)
    ]


async def _narrowed(
    repo: Repo, run: Run, origins: frozenset[Origin], candidates: Mapping[int, Pull], jobs: Sequence[Job]
) -> frozenset[Origin]:
    """Where times and titles leave it open who started a run, the branch filter and then a log decide."""
    if runs_origins.is_disputed(origins):
        kept = [one for one in origins if not await _is_filtered_out(repo, run, candidates[one.number], one.base)]
        origins = frozenset(kept) or origins
    if runs_origins.is_disputed(origins):
        ended = [job for job in jobs if job.run_id == run.id and job.ended_at and job.outcome != "skipped"]
        for job in sorted(ended, key=lambda job: (not job.failed, job.ended_at))[:_LOGS_TRIED]:
            number = await _checked_out(repo, job)
            if named := frozenset(origin for origin in origins if origin.number == number):
                return named
    return origins


async def _is_filtered_out(repo: Repo, run: Run, pull: Pull, base: str) -> bool:
    """For `pull_request`, GitHub reads the file from the merge of head and base, so both versions must agree."""
    if base != pull.base.ref:
        return False
    default_tip = await files.default_tip(repo) if run.event == "pull_request_target" else None
    commits = [default_tip] if default_tip else [pull.base.sha, pull.head.sha]
    versions = await each(files.workflows_at(repo, sha, [run.path]) for sha in commits)
    return all(runs_origins.never_starts(version.get(run.path), run.event, base) for version in versions)


async def _checked_out(repo: Repo, job: Job) -> int:
    """The number of the pull request that the job's checkout names, or 0."""

    async def read() -> int:
        start = b""
        try:
            async with repo.api.transport.log_slots, aclosing(actions.job_log(repo.api, job.execution)) as chunks:
                async for chunk in chunks:
                    start += chunk
                    if len(start) >= _CHECKOUT_WITHIN:
                        break
        except Refused as refusal:
            if not refusal.is_gone:
                raise
        return int(found[1]) if (found := _CHECKED_OUT.search(start)) else 0

    key = f"checked-out:{job.execution}"
    # A log that is missing just after its job is asked for once more, later.
    if job.ended_at and repo.now - job.ended_at < _DELAY:
        return await repo.remember(f"{key}:early", int, read)
    early: int | None = await repo.recall(f"{key}:early", int)
    return early or await repo.remember(key, int, read)


async def _landed_bases(repo: Repo, pull: Pull, runs: Sequence[Run], origins: Origins) -> list[str]:
    last_tested = {
        origin.base: run.created_at
        for run in runs
        for origin in origins[run.id]
        if origin.number == pull.number and origin.base not in ("", pull.base.ref)
    }
    return [base for base, time in last_tested.items() if await has_landed_in(repo, base, pull.base.ref, time)]
