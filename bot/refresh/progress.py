"""Answering webhooks without reading GitHub, where they repeat what is known or only say that some jobs have passed.

At most the counts and the list of pending jobs change. Every verdict, and the end of a wait, comes from a full refresh.
"""

from msgspec import structs

from bot.context.repo import Repo
from bot.context.thread import edit_summary
from bot.db import pulls
from bot.db.pull_record import PullRecord
from bot.diagnosis.gather.evidence import digest
from bot.diagnosis.model import Published
from bot.diagnosis.progress import unseen, with_progress
from bot.diagnosis.publish import is_large_and_running
from bot.diagnosis.wording.comment import published_with_progress
from bot.diagnosis.wording.report import Report
from bot.github import budget, checks
from bot.github.errors import RateLimited
from bot.merge import store as merge_store
from bot.model.diagnosis import Diagnosis
from bot.queue import intervals
from bot.queue.model import Followup, Priority
from bot.queue.schedule import Heard, Retry


async def follow_webhooks(repo: Repo, number: int, heard: Heard) -> Followup | Retry | None:
    """None if it takes a full refresh."""
    record = (await pulls.records(repo.database, repo.id, [number])).get(number)
    last = await pulls.diagnosis(repo.database, repo.id, number)
    if not (record and record.is_open and record.refreshed_at and last and last.change.head == record.head):
        return None
    news, pending = unseen(heard.events, last, record.diagnosis.run_events), len(last.having("pending"))
    # A failure's webhook may have been lost, so GitHub is still read now and then while jobs run.
    read_at = record.refreshed_at + intervals.between_reads(len(last.jobs), pending) if pending else None
    if (read_at and repo.now >= read_at) or await _may_be_awaited(repo, record, last, heard):
        return None
    if news:
        after = with_progress(last, news) if heard.is_progress else None
        try:
            if after is None or not await _show(repo, record, last, after):
                return None
        except RateLimited as limit:
            return Retry(pause=min(limit.retry_after, ((read_at or repo.now) - repo.now).total_seconds()))
    return heard.followup(read_at)


async def _may_be_awaited(repo: Repo, record: PullRecord, last: Diagnosis, heard: Heard) -> bool:
    """Whether a merge or a re-run may hang on the news. Those may have seen an earlier state than the diagnosis has."""
    reruns = record.rerun.requests or record.rerun.base_requests or any(item.retry_due for item in last.verdicts)
    if not heard.is_progress and (record.merge.waiting or reruns):
        return True
    # A forced merge of a stack waits for only some of the jobs below it.
    waiting = await merge_store.waiting(repo.database, repo.id)
    return any(one.force and record.number in one.numbers and one.pull.number != record.number for one in waiting)


async def _show(repo: Repo, record: PullRecord, before: Diagnosis, after: Diagnosis) -> bool:
    if after == before:
        return True
    page = repo.page_url(f"pull/{record.number}")
    old, new = (Report(diagnosis, repo.url, details_url=page) for diagnosis in (before, after))
    published = await pulls.published(repo.database, repo.id, record.number)
    wanted = published and published_with_progress(published, old, new)
    with budget.writing(Priority.ROUTINE):
        if not (wanted and await _write(repo, record, after, wanted)):
            return False
    await pulls.save_diagnosis(repo.database, repo.id, after, repo.now, wanted)
    return True


async def _write(repo: Repo, record: PullRecord, diagnosis: Diagnosis, wanted: Published) -> bool:
    """False if the summary has been deleted."""
    if wanted.comment and digest(wanted.comment) != record.comments.summary_digest:
        # If the write's answer is lost, the next refresh must not trust what was written before.
        unsure = structs.replace(record.comments, summary_digest="")
        await pulls.save_records(repo.database, repo.id, [structs.replace(record, comments=unsure)])
        if not await edit_summary(repo, record.comments, wanted.comment):
            return False
        await pulls.save_records(repo.database, repo.id, [record])
    if wanted.check and not (wanted.comment and is_large_and_running(diagnosis)):
        await checks.publish_check(repo.api, record.head, wanted.check, wanted.check, None)
    return True
