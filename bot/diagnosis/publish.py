"""Writing a diagnosis to GitHub: only what differs."""

from contextlib import suppress

from msgspec import structs

from bot.context.repo import Repo
from bot.context.thread import Thread
from bot.db import pulls
from bot.db.pull_record import PullRecord
from bot.diagnosis.gather.evidence import digest
from bot.diagnosis.gather.examine import Examined
from bot.diagnosis.model import Published
from bot.diagnosis.wording.comment import render_check, render_comment, verdicts_json
from bot.diagnosis.wording.report import Report, headline
from bot.github import budget, checks
from bot.github.errors import RateLimited
from bot.model.diagnosis import Diagnosis
from bot.model.jobs import OwnCheck
from bot.queue.intervals import FEW_JOBS
from bot.queue.model import Priority

SEVERITY = {"failure": 0, "pending": 1, None: 1, "success": 2}


def report_of(repo: Repo, examined: Examined, notes: tuple[str, ...] = ()) -> Report:
    change, loaded = examined.snapshot.change, examined.inputs.loaded
    return Report(
        diagnosis=examined.diagnosis,
        config=loaded.config,
        problems=loaded.problems,
        repository_url=repo.url,
        details_url=None if change.in_merge_queue else repo.page_url(f"pull/{change.number}"),
        mention=loaded.config.commands.mention(repo.me.name),
        can_rerun=repo.can_write("actions"),
        has_commands=repo.hears_webhooks,
        skips=examined.skips,
        issue_access=repo.permissions.get("issues"),
        notes=notes,
    )


async def publish_check(repo: Repo, examined: Examined, report: Report) -> OwnCheck | None:
    """The check run as it now is."""
    wanted, current = render_check(report), examined.inputs.results.own_check
    if repo.can_write("checks") and (current is None or structs.replace(current, id=None) != wanted):
        head = examined.snapshot.change.head
        return await checks.publish_check(repo.api, head, wanted, current, report.details_url)
    return current


async def publish(
    repo: Repo, thread: Thread, record: PullRecord, examined: Examined, report: Report, stored: Diagnosis
) -> Published | None:
    """Notes in `record.comments` what was written. `stored` is the diagnosis in its abridged form.

    Returns what progress can be shown from: None if no job is pending, or the limit on writes held up a first write.
    """
    wanted, check = _report_digest(report, stored), examined.inputs.results.own_check
    same_news = wanted == record.comments.report_digest
    priority = _priority(report, check, same_news)
    body = None if report.config.comment == "never" else render_comment(report)
    # The check guards the merge button, so a new verdict is written there first. Its other words repeat the comment.
    only_repeats = bool(body and record.comments.summary_id) and _has_verdicts(check, report, same_news)
    speaks = await _speaks_for_its_head(repo, record)
    try:
        with budget.writing(priority):
            if speaks and not only_repeats:
                check = await publish_check(repo, examined, report)
            if body:
                await _publish_summary(repo, thread, record, report, body)
    except RateLimited:
        if priority != Priority.ROUTINE:
            raise
        # Something is pending, so progress or a sweep comes back.
        if check is None or (body and worth_saying(report) and not record.comments.summary_id):
            return None
    else:
        record.comments.report_digest = wanted
        is_due = speaks and only_repeats and not (same_news and is_large_and_running(report.diagnosis))
        record.comments.check_is_outdated = is_due and not await _try_rewording_check(repo, examined, report)
    if not stored.having("pending"):
        return None
    is_own = speaks and repo.can_write("checks")
    return Published(
        comment=body if record.comments.summary_id else None,
        check=structs.replace(render_check(report), id=check.id) if check and is_own else None,
    )


async def _try_rewording_check(repo: Repo, examined: Examined, report: Report) -> bool:
    with budget.writing(Priority.ROUTINE), suppress(RateLimited):
        await publish_check(repo, examined, report)
        return True
    return False


def is_large_and_running(diagnosis: Diagnosis) -> bool:
    """Such a change shows its progress in the comment alone: the check run would double the writes for hours."""
    return len(diagnosis.jobs) > FEW_JOBS and bool(diagnosis.having("pending"))


def _has_verdicts(current: OwnCheck | None, report: Report, same_news: bool) -> bool:
    diagnosis = report.diagnosis
    if current is None or current.state != diagnosis.state:
        return False
    is_progress = same_news and bool(diagnosis.having("pending"))
    return is_progress or (current.title, current.text) == (headline(diagnosis), verdicts_json(diagnosis))


async def _publish_summary(repo: Repo, thread: Thread, record: PullRecord, report: Report, body: str) -> None:
    if digest(body) != record.comments.summary_digest:
        # If the write's answer is lost, the next refresh must not trust what was written before.
        shows_merge = record.comments.shows_merge or bool(report.notes)
        unsure = structs.replace(record.comments, summary_digest="", report_digest="", shows_merge=shows_merge)
        await pulls.save_records(repo.database, repo.id, [structs.replace(record, comments=unsure)])
    await thread.publish_summary(record.comments, body, may_create=worth_saying(report))


def _priority(report: Report, current: OwnCheck | None, same_news: bool) -> Priority:
    diagnosis = report.diagnosis
    if diagnosis.having("pending") and (current.state if current else "pending") == diagnosis.state:
        nothing_to_tell = not (
            report.notes or report.ejection or diagnosis.sevs or any(job.red for job in diagnosis.jobs)
        )
        if same_news or nothing_to_tell:
            return Priority.ROUTINE
    return Priority.ASKED if report.notes else Priority.NEWS


def worth_saying(report: Report) -> bool:
    diagnosis = report.diagnosis
    has_trouble = bool(report.problems or report.ejection or diagnosis.obstacles or diagnosis.excused_waits)
    has_trouble = has_trouble or any(job.red for job in diagnosis.jobs)
    return report.config.comment == "always" or has_trouble


def _report_digest(report: Report, diagnosis: Diagnosis) -> str:
    rest = structs.replace(
        diagnosis,
        verdicts=tuple(item for item in diagnosis.verdicts if item.verdict != "pending"),
        waits=tuple(wait for wait in diagnosis.waits if wait.kind not in ("job", "run")),
        passed=(),
    )
    return digest(structs.replace(report, diagnosis=rest))


async def _speaks_for_its_head(repo: Repo, record: PullRecord) -> bool:
    """A check belongs to a commit. Of the pull requests that share one, the one that fares worst writes it."""
    others = await pulls.open_records(repo.database, repo.id, record.head)
    rivals = [other for other in others if other.tracked and other.number != record.number]
    return all(
        (SEVERITY[record.diagnosis.state], record.number) < (SEVERITY[other.diagnosis.state], other.number)
        for other in rivals
    )
