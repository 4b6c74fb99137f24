"""Choosing the pull requests that a sweep reads again, in case a webhook was lost."""

from collections.abc import Sequence
from datetime import timedelta

from bot.context import notify
from bot.context.repo import Repo
from bot.db.pull_record import PullRecord
from bot.github import activity
from bot.github.errors import GitHubError

_FEW = 10
_UNREAD = timedelta(hours=6)


async def pulls_to_recheck(repo: Repo) -> list[int]:
    active = await notify.active_pulls(repo)
    settled = [record for record in active if not record.unsettled]
    chosen = settled if len(settled) <= _FEW else await _some_of(repo, settled)
    return [record.number for record in (*(one for one in active if one.unsettled), *chosen)]


async def _some_of(repo: Repo, settled: Sequence[PullRecord]) -> list[PullRecord]:
    """Those with newer results, which no list shows, and a few that are long unread, for whatever else was missed."""
    read_at = {record.number: record.refreshed_at or repo.since for record in settled}
    longest_unread = sorted(settled, key=lambda record: read_at[record.number])
    try:
        result_at = await activity.last_results(repo.api, {record.head for record in settled}, repo.me)
    except GitHubError:
        return longest_unread[:_FEW]
    changed = [one for one in settled if one.head in result_at and result_at[one.head] > read_at[one.number]]
    due = [one for one in longest_unread if one.comments.check_is_outdated or repo.now - read_at[one.number] > _UNREAD]
    return changed + due[:_FEW]
