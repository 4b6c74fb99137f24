"""Keeping the DISABLED, KNOWN, UNSTABLE and SEV issues, and choosing the ones that may excuse a job."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from bot.concurrency import each
from bot.context import notify
from bot.context.repo import Repo
from bot.db import facts
from bot.db.pull_record import PullRecord
from bot.diagnosis.issue_titles import KEYWORDS, read_issue
from bot.diagnosis.stated import disabling, knowing
from bot.diagnosis.store import issues
from bot.diagnosis.unstable import marking_unstable
from bot.github import issues as github_issues
from bot.model.github import Issue
from bot.model.jobs import Job
from bot.queue.model import Timing

SEV_LABEL = "ci: sev"
_CURSOR = "issues-read-at"
OVERLAP = timedelta(minutes=2)  # GitHub's lists lag behind its writes


async def catch_up(repo: Repo) -> dict[int, Issue]:
    """Reads what changed since the last time, tells the pull requests, and returns the notable issues."""
    async with repo.exclusive("issues"):
        started = repo.now
        cursor = await _cursor(repo)
        if cursor is None:
            repo.progress("Reading the open issues")
            listed = await github_issues.open_with_titles(repo.api, KEYWORDS)
        else:
            listed = await github_issues.updated_since(repo.api, cursor - OVERLAP)
        notable = await _store(repo, {issue.number: issue for issue in listed if not issue.pull_request})
        if cursor is None or started - cursor > OVERLAP:
            await facts.save_note(repo.database, repo.id, _CURSOR, started)
        return notable


async def _cursor(repo: Repo) -> datetime | None:
    return await facts.note(repo.database, repo.id, _CURSOR, datetime)


async def note_filed(repo: Repo, issue: Issue) -> None:
    """An issue that Checkup has just filed counts at once, though GitHub's lists lag."""
    async with repo.exclusive("issues"):
        await _store(repo, {issue.number: issue})


async def open_sevs(repo: Repo) -> tuple[Issue, ...]:
    return tuple(await github_issues.open_with_label(repo.api, SEV_LABEL))


async def excusing_issues(repo: Repo, jobs: Sequence[Job], thorough: bool) -> tuple[Issue, ...]:
    """The open issues that name one of the jobs or its tests, and whose authors have write access.

    Webhooks and sweeps keep a server's list, so it looks for new issues only if it must be `thorough`.
    """
    unfinished = [job for job in jobs if job.outcome == "pending"]
    red = [job for job in jobs if job.red]
    if not (red or unfinished):
        return ()
    must_look = red and (thorough or not repo.hears_webhooks or await _cursor(repo) is None)
    known = (await catch_up(repo) if must_look else await issues.notable_issues(repo.database, repo.id)).values()

    async def confirmed(number: int) -> Issue | None:
        # A deleted or transferred issue just vanishes from lists, so each is read by its number.
        issue = await github_issues.issue(repo.api, number)
        if issue is None:
            await _store(repo, {number: None})
        return issue if issue and issue.is_open and await repo.trusts(issue.author) else None

    return tuple(filter(None, await each(map(confirmed, naming(known, (*red, *unfinished))))))


def naming(known: Collection[Issue], jobs: Sequence[Job]) -> list[int]:
    named = {issue.number for job in jobs for issue in marking_unstable(known, job)}
    named |= {issue.number for job in jobs for finding in job.findings for issue in disabling(known, finding, job)}
    named |= {issue.number for job in jobs for issue in knowing(known, job)}
    return sorted(named)


async def _store(repo: Repo, seen: Mapping[int, Issue | None]) -> dict[int, Issue]:
    before = await issues.notable_issues(repo.database, repo.id)
    now = {number: issue if issue and _is_notable(issue) else None for number, issue in seen.items()}
    changed = {number: issue for number, issue in now.items() if _meaning(issue) != _meaning(before.get(number))}
    if changed:
        versions = [issue for number in changed for issue in (changed[number], before.get(number)) if issue]
        concerns_all = any(issue.has_label(SEV_LABEL) for issue in versions)

        def timing_for(record: PullRecord) -> Timing | None:
            return "now" if concerns_all or record.diagnosis.watched_families or record.unsettled else None

        async with notify.refresh_after(repo, timing_for):
            await issues.save_issues(repo.database, repo.id, changed)
    return {number: issue for number, issue in (before | changed).items() if issue}


def _is_notable(issue: Issue) -> bool:
    return issue.is_open and (issue.has_label(SEV_LABEL) or read_issue(issue.title, issue.text) is not None)


def _meaning(issue: Issue | None) -> object:
    return issue and (issue.title, issue.labels, read_issue(issue.title, issue.text))
