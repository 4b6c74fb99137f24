"""Issues that Checkup files: each once, whatever crashes or lags."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from bot.context.repo import Repo
from bot.db import facts
from bot.github import issues
from bot.github.errors import RateLimited, Refused, Unavailable
from bot.model.github import Issue
from bot.skips.wording.issues import issue_marker

_LONGEST_LAG = timedelta(minutes=1)


class _Filing(Struct, frozen=True):
    tried_at: datetime
    number: int | None = None


async def file_once(
    repo: Repo, key: str, title: str, body: str, *, even_closed: bool = False, labels: Sequence[str] = ()
) -> Issue:
    """The issue that Checkup has filed under this key, or else a new one."""
    note, marker = f"filed:{key}", issue_marker(key)
    async with repo.memory.lock(repo.id, note):
        found = await _find(repo, key, await facts.note(repo.database, repo.id, note, _Filing), even_closed)
        if found is None:
            await facts.save_note(repo.database, repo.id, note, _Filing(repo.now))
            try:
                found = await issues.create_issue(repo.api, title, f"{body}\n\n{marker}", labels)
            except (Refused, RateLimited):
                await facts.delete_note(repo.database, repo.id, note)
                raise
        await facts.save_note(repo.database, repo.id, note, _Filing(repo.now, found.number))
        return found


async def filed_earlier(repo: Repo, key: str) -> Issue | None:
    """The issue, open or not, if a filing was ever begun. Its answer may have been lost."""
    note = f"filed:{key}"
    async with repo.memory.lock(repo.id, note):
        last = await facts.note(repo.database, repo.id, note, _Filing)
        found = await _find(repo, key, last, even_closed=True) if last else None
        if last and not found:
            await facts.delete_note(repo.database, repo.id, note)
        return found


async def _find(repo: Repo, key: str, last: _Filing | None, even_closed: bool) -> Issue | None:
    known = await issues.issue(repo.api, last.number) if last and last.number else None
    if known and (known.is_open or even_closed):
        return known
    own = await issues.opened_by(repo.api, repo.me.login, "all" if even_closed else "open")
    # The list may still show the known issue as it was.
    others = (issue for issue in own if issue.number != (last and last.number))
    marked = (issue for issue in others if issue.text.rstrip().endswith(issue_marker(key)))
    found = min(marked, key=lambda issue: issue.number, default=None)
    if found is None and last and not last.number and (wait := last.tried_at + _LONGEST_LAG - repo.now) > timedelta():
        raise Unavailable("An issue may have been filed that GitHub does not list yet", wait.total_seconds())
    return found
