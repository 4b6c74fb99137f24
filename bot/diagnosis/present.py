"""Showing a pull request's diagnosis: on GitHub, and to the pages."""

import asyncio

from msgspec import structs

from bot.context.pull import PullContext
from bot.db import pulls
from bot.diagnosis.gather.examine import Examined
from bot.diagnosis.gather.other_pulls import share_findings
from bot.diagnosis.progress import run_events
from bot.diagnosis.publish import publish, report_of
from bot.diagnosis.runs.families import family
from bot.diagnosis.wording.abridged import abridged
from bot.merge import wording as merge_wording
from bot.merge.model import MergeRequest
from bot.merge.queue import ejections
from bot.trunk import store as trunk_store
from bot.web.pages.keep import keep_for_pages


async def present(ctx: PullContext, waiting: MergeRequest | None = None) -> None:
    repo, examined = ctx.repo, await ctx.examined()
    diagnosis = examined.diagnosis
    notes = (merge_wording.note(waiting),) if waiting else ()
    ejection = None if waiting and waiting.phase == "queued" else ejections.current(ctx)
    ctx.record.diagnosis.run_events = run_events(examined.snapshot.runs)
    if ctx.presented == (diagnosis, notes, ejection):
        return
    _note_diagnosis(ctx, examined)
    report = structs.replace(report_of(repo, examined, notes), ejection=ejection)
    stored = await asyncio.to_thread(abridged, diagnosis, repo.url)
    published = await publish(repo, ctx.thread, ctx.record, examined, report, stored)
    ctx.record.comments.shows_merge = bool(waiting)
    await ctx.save()
    await pulls.save_diagnosis(repo.database, repo.id, stored, repo.now, published)
    await share_findings(repo, diagnosis)
    if hit_by := {item.since.break_id for item in diagnosis.verdicts if item.since}:
        await trunk_store.save_hits(repo.database, repo.id, hit_by, ctx.pull.number, repo.now)
    await keep_for_pages(repo, examined)
    ctx.presented = diagnosis, notes, ejection


def _note_diagnosis(ctx: PullContext, examined: Examined) -> None:
    snapshot, diagnosis, kept = examined.snapshot, examined.diagnosis, ctx.record.diagnosis
    ctx.record.tracked = True
    ctx.record.active_at = max(ctx.pull.updated_at, ctx.repo.since, *(run.started_at for run in snapshot.runs))
    kept.base_tip = kept.base_tip or examined.inputs.rules.tip
    kept.state = diagnosis.state
    kept.watched_families = frozenset(family(job) for job in snapshot.jobs if job.red)
    kept.watched_issues = examined.skips.watched
    kept.watched_commits = frozenset(one.sha for base in snapshot.trunk.by_job.values() for one in base.candidates)
    to_retry = {item.job.run_id for item in diagnosis.verdicts if item.retry_due}
    kept.explained_runs = frozenset(job.run_id for job in snapshot.jobs if job.failed) - to_retry


async def withdraw_note(ctx: PullContext) -> None:
    """A closed pull request keeps its last diagnosis, but nothing is waiting any more."""
    for summary in (await ctx.thread.summaries())[:1]:
        await ctx.thread.publish_summary(ctx.record.comments, merge_wording.without_note(summary.text), False)
    ctx.record.comments.shows_merge = False
    ctx.record.comments.report_digest = ""
