"""Refreshing one pull request."""

from datetime import timedelta

from msgspec import structs

from bot.cc import subscribe
from bot.commands.dispatch import run_commands
from bot.context.pull import PullContext
from bot.context.repo import Repo
from bot.db import pulls
from bot.db.pull_record import PullRecord
from bot.diagnosis.gather import merged
from bot.diagnosis.present import present, withdraw_note
from bot.diagnosis.sources.results import read_results
from bot.github import pulls as github_pulls
from bot.merge import store as merge_store
from bot.merge.advance import advance
from bot.merge.checks import is_ignored
from bot.merge.landed import backport, closing, proposals, revert
from bot.queue import intervals
from bot.queue.model import Followup
from bot.rerun import apply, ciflow
from bot.rerun import base as rerun_base
from bot.trunk.notices import tell_culprit

_MERGEABLE_TRIES = 3
_WORKFLOWS_START = timedelta(seconds=45)


async def refresh_pull(repo: Repo, number: int, tries: int) -> Followup:
    ctx = await PullContext.open(repo, number, tries)
    if ctx is None:
        gone = (await pulls.records(repo.database, repo.id, [number])).values()
        await pulls.save_records(repo.database, repo.id, [structs.replace(record, is_open=False) for record in gone])
        return Followup()
    # Saved before any result is read, so that the webhook of each later result can be matched to this pull request.
    await ctx.save()
    seen, started = ctx.pull, repo.now
    await run_commands(ctx)
    await ciflow.update_tags(ctx)
    if ctx.pull.is_open and (ctx.pull.labels or ctx.record.rerun.requests):
        await apply.take_label(ctx)
    followup = await _act(ctx)
    await tell_culprit(ctx)
    await apply_lifecycle(ctx)
    await merged.keep(repo, ctx.pull)
    if not ctx.pull.is_open:
        await ciflow.update_tags(ctx)
        if ctx.record.comments.shows_merge:
            await withdraw_note(ctx)
    # Record the state that this refresh began with: what a later read saw was not checked for commands and labels.
    labels = frozenset(label.name for label in seen.labels)
    ctx.record.updated_at = seen.updated_at
    ctx.record.labels = labels
    ctx.record.refreshed_at = started
    await ctx.save()
    await _tell_others(ctx)
    return structs.replace(followup, retry=followup.retry or ctx.needs_retry)


async def _act(ctx: PullContext) -> Followup:
    request, decision = await advance(ctx) or (None, None)
    ctx.record.merge.waiting = request is not None
    if not (ctx.pull.is_open and (ctx.record.tracked or await _has_new_results(ctx))):
        ctx.record.unsettled = False
        ctx.record.rerun.drop_requests()
        return Followup()
    await rerun_base.carry_out(ctx)
    jobs = (await ctx.examined()).snapshot.jobs
    await apply.carry_out(ctx, [job for job in jobs if request and is_ignored(request, job)])
    await present(ctx, request)
    diagnosis = (await ctx.examined()).diagnosis
    ctx.record.unsettled = bool(diagnosis.waits or diagnosis.having("pending") or request or ctx.record.rerun.requests)
    waits = [diagnosis.waits, *([decision.waits] if decision else [])]
    alarms = [wait.until for wait in diagnosis.waits if wait.until] + ([request.deadline] if request else [])
    if ctx.record.rerun.base_requests or ctx.record.rerun.awaited_commits:
        alarms.append(ctx.repo.now + rerun_base.LOOK_AGAIN)
    if any(wait.kind == "workflow" for wait in diagnosis.waits):
        # Workflows start seconds apart, and a job's start does not cause a refresh at once, so look again soon.
        alarms.append(ctx.record.head_since + _WORKFLOWS_START)
    return Followup(
        awaited=0 if ctx.record.rerun.requests else min(sum(wait.kind == "job" for wait in some) for some in waits),
        retry=await _must_learn_of_conflicts(ctx),
        alarm=min((moment for moment in alarms if moment > ctx.repo.now), default=None),
        interval=intervals.QUICK,
    )


async def _must_learn_of_conflicts(ctx: PullContext) -> bool:
    """GitHub starts to look for conflicts when it is asked, and sends no webhook once it knows."""
    if ctx.pull.mergeable is not None or ctx.tries >= _MERGEABLE_TRIES:
        return False
    examined = await ctx.examined()
    change = examined.snapshot.change
    if change.has_conflict or ctx.record.merge.waiting:
        return True
    if any(wait.kind == "job" for wait in examined.diagnosis.waits):
        return False  # it cannot pass before another refresh
    if change.merge_base == examined.inputs.rules.tip and not change.stack:
        return False  # it holds all of the base branch
    # It usually knows by now, and one request is cheaper than another refresh.
    again = await github_pulls.pull(ctx.repo.api, ctx.pull.number)
    return not (again and again.mergeable)


async def _has_new_results(ctx: PullContext) -> bool:
    repo = ctx.repo
    results = await read_results(repo.api, ctx.pull.head.sha, repo.me)
    times = [run.started_at for run in results.runs] + [job.started_at for job in results.jobs if not job.run_id]
    return any(time and time >= repo.since for time in times)


async def _tell_others(ctx: PullContext) -> None:
    """Refreshes the pull requests that wait to merge on top of this one, and those that share its head's check run."""
    repo, before, record = ctx.repo, ctx.before, ctx.record
    waiting = await merge_store.waiting(repo.database, repo.id)
    told = {request.pull.number for request in waiting if record.number in request.numbers}
    if before and _check_inputs(before) != _check_inputs(record):
        sharing = await pulls.open_records(repo.database, repo.id, before.head)
        told |= {other.number for other in sharing if other.tracked}
    await repo.mark("pull", told - {record.number})


def _check_inputs(record: PullRecord) -> tuple[object, ...]:
    """What decides which of the pull requests on one head writes its check run."""
    return record.head, record.diagnosis.state, record.is_open


async def apply_lifecycle(ctx: PullContext) -> None:
    if not ctx.record.tracked:
        return
    pull = ctx.pull
    if pull.merged_at and pull.author.login == ctx.repo.me.login and not ctx.record.merge.handled_ending:
        await revert.finish(ctx)
        await proposals.drop(ctx, pull.head.ref)
    await closing.handle_ending(ctx)
    await backport.carry_out(ctx)
    await proposals.drop_temporary_branches(ctx)
    if ctx.pull.is_open:
        lists = (await ctx.config()).cc if ctx.pull.labels else {}
        ctx.record.cc.labels = await subscribe.subscribe(ctx.repo, ctx.pull, lists, ctx.record.cc.labels)
