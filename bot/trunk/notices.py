"""Telling people of a break: the culprit's pull request, and the issue."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from bot.context.filed_issues import file_once, filed_earlier
from bot.context.pull import PullContext
from bot.context.repo import Repo
from bot.context.thread import Thread
from bot.db import facts
from bot.diagnosis.gather.evidence import digest
from bot.github import issues
from bot.github.errors import Refused
from bot.merge.landed.revert import open_for_review
from bot.skips.wording.issues import issue_marker
from bot.trunk import records, store, wording
from bot.trunk.model import BreakRecord

log = logging.getLogger(__name__)

LABEL = "ci: broken"
WATCHED_SINCE = "breaks-watched-since"
_REPLY = "broke-the-branch"


async def tell_culprit(ctx: PullContext) -> None:
    """One reply on a merged pull request, which is corrected if the evidence later clears it."""
    repo, pull = ctx.repo, ctx.pull
    found = await store.breaks_by(repo.database, repo.id, pull.number) if pull.merged_at else []
    found = [record for record in found if record.branch == repo.record.default_branch]
    if not found:
        return
    if all(record.found.cause in ("outside", "flaky") for record in found):
        await ctx.thread.revise(_REPLY, wording.cleared(found[0], repo.url))
        return
    since = await facts.note(repo.database, repo.id, WATCHED_SINCE, datetime) or repo.now
    due = [one for one in found if one.found.culprit and not one.found.ending and one.found.began_at >= since]
    if not due or await ctx.thread.has_replied(_REPLY):
        return
    settings, revert = (await ctx.config()).trunk, None
    if settings.revert and repo.can_write("contents"):
        ctx.record.tracked = True  # so that the scratch branch is deleted afterwards
        reason = wording.revert_reason(due[0])
        revert = await repo.remember(
            f"break-revert:{pull.number}", str, lambda: open_for_review(ctx, due[0].id, reason)
        )
    if settings.notify:
        await ctx.reply(
            _REPLY, wording.to_culprit(due[0], repo.url, await ctx.mention(), revert, repo.can_write("contents"))
        )


async def keep_issues(repo: Repo, found: Sequence[BreakRecord]) -> None:
    try:
        found = [await _with_lost_issue(repo, record) for record in found]
        while unfiled := [
            one for one in records.with_shared_issues(found) if records.deserves_issue(one.found) and not one.issue
        ]:
            filed = await _file(repo, unfiled[0])
            found = [filed if one.id == filed.id else one for one in found]
        by_issue = defaultdict(list)
        for record in records.with_shared_issues(found):
            by_issue[record.issue].append(record)
        for number, group in by_issue.items():
            if number:
                await _update(repo, number, sorted(group, key=lambda one: (one.found.began_at, one.id)))
    except Refused as refusal:
        log.warning("GitHub refused an issue about a break: %s", refusal.message)


async def _with_lost_issue(repo: Repo, record: BreakRecord) -> BreakRecord:
    """A break can end between the filing of its issue and the storing of its number."""
    is_over = record.found.is_confirmed and record.found.ending and not record.issue
    issue = await filed_earlier(repo, f"break-{record.id}") if is_over else None
    return structs.replace(record, issue=issue.number) if issue else record


async def _file(repo: Repo, record: BreakRecord) -> BreakRecord:
    await issues.ensure_label(repo.api, LABEL, "b60205", "The default branch is failing")
    title, body = wording.issue_title(record), wording.issue_body([record], repo.url, repo.page_url("trunk"))
    issue = await file_once(repo, f"break-{record.id}", title, body, even_closed=True, labels=[LABEL])
    record = structs.replace(record, issue=issue.number, issue_digest=_digest([record]))
    await store.save_breaks(repo.database, repo.id, [record])
    return record


async def _update(repo: Repo, number: int, group: Sequence[BreakRecord]) -> None:
    wanted = _digest(group)
    if all(record.issue_digest == wanted for record in group):
        return
    if issue := await issues.issue(repo.api, number):
        body = wording.issue_body(group, repo.url, repo.page_url("trunk"))
        await issues.edit_body(repo.api, number, f"{body}\n\n{issue_marker(f'break-{group[0].id}')}")
        if all(record.found.ending for record in group) and issue.is_open:
            last = max(group, key=lambda one: one.found.ended_at or one.found.began_at)
            await Thread(repo, issue).reply("break-ended", wording.ended(last, repo.url))
            await issues.close(repo.api, number)
    await store.save_breaks(repo.database, repo.id, [structs.replace(one, issue_digest=wanted) for one in group])


def _digest(group: Sequence[BreakRecord]) -> str:
    """Of what the issue says, less the links to the newest logs, which change with every commit."""
    breaks = [record.found for record in group]
    parts = [[(part.subject, part.is_fixed, len(part.jobs)) for part in one.parts] for one in breaks]
    return digest((parts, [(one.suspects, one.cause, one.ending) for one in breaks]))
