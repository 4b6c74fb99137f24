"""Refreshing a merge queue's commit: it gets the check run, and no comment."""

from bot.context.repo import Repo
from bot.context.survey import live_groups
from bot.diagnosis.gather import retried
from bot.diagnosis.gather.changes import group_change
from bot.diagnosis.gather.examine import examine, read_inputs
from bot.diagnosis.publish import publish_check, report_of
from bot.github import pulls
from bot.model.records import RetriedJob
from bot.queue import intervals
from bot.queue.model import Followup
from bot.trunk.flake_counts import keep_hits, keep_retry_hits


async def refresh_group(repo: Repo, sha: str) -> Followup:
    groups = await live_groups(repo)
    if (group := groups.get(sha)) is None:
        return Followup()
    inputs = await read_inputs(repo, sha, group.branch, thorough=True)
    # Its commit holds the changes ahead of it in the queue, which it must not excuse.
    queued = tuple(other.number for other in groups.values())
    mended = await retried.read(repo, sha, inputs.results.jobs)
    await retried.keep(repo, [RetriedJob(*one, sha, "", group.branch, queued) for one in mended])
    await keep_retry_hits(repo, group.number, sha, mended)
    change = await group_change(repo, group, await pulls.pull(repo.api, group.number), inputs.rules.tip)
    if change.merge_base == sha:
        return Followup()  # it has landed
    examined = await examine(repo, change, inputs)
    await publish_check(repo, examined, report_of(repo, examined))
    await keep_hits(repo, examined.diagnosis)
    awaited = sum(wait.kind == "job" for wait in examined.diagnosis.waits)
    has_few_jobs = len(examined.snapshot.jobs) <= intervals.FEW_JOBS
    return Followup(awaited=awaited, interval=intervals.QUICK if has_few_jobs else intervals.SLOW)
