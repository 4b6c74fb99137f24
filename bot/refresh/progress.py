"""Showing that some of a pull request's jobs have passed, without reading GitHub.

Only counts and the list of pending jobs change. Every verdict, and the end of the wait, comes from a full refresh.
"""

from msgspec import structs

from bot.context.repo import Repo
from bot.context.thread import edit_summary
from bot.db import pulls
from bot.db.pull_record import PullRecord
from bot.diagnosis.gather.evidence import digest
from bot.diagnosis.model import Published
from bot.diagnosis.progress import with_progress
from bot.diagnosis.publish import is_large_and_running
from bot.diagnosis.wording.comment import published_with_progress
from bot.diagnosis.wording.report import Report
from bot.github import budget, checks
from bot.github.errors import RateLimited
from bot.model.diagnosis import Diagnosis
from bot.queue import intervals
from bot.queue.model import Followup, Priority
from bot.queue.schedule import Progress, Retry


async def show_progress(repo: Repo, number: int, progress: Progress) -> Followup | Retry | None:
    """None if it takes a full refresh."""
    record = (await pulls.records(repo.database, repo.id, [number])).get(number)
    published = await pulls.published(repo.database, repo.id, number)
    before = published and await pulls.diagnosis(repo.database, repo.id, number)
    if not (record and record.refreshed_at and record.unsettled and published and before):
        return None
    # A failure's webhook may have been lost, so GitHub is still read now and then.
    read_at = record.refreshed_at + intervals.between_reads(len(before.jobs), len(before.having("pending")))
    after = with_progress(before, progress.events)
    if after is None or repo.now >= read_at or before.change.head != record.head:
        return None
    if after != before:
        old, new = (Report(one, repo.url, details_url=repo.page_url(f"pull/{number}")) for one in (before, after))
        if (wanted := published_with_progress(published, old, new)) is None:
            return None
        try:
            with budget.writing(Priority.ROUTINE):
                if not await _write(repo, record, after, wanted):
                    return None
        except RateLimited as limit:
            return Retry(pause=min(limit.retry_after, (read_at - repo.now).total_seconds()))
        await pulls.save_diagnosis(repo.database, repo.id, after, repo.now, wanted)
    return Followup(awaited=progress.awaited, alarm=progress.alarm, interval=intervals.QUICK, read_at=read_at)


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
