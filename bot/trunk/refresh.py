"""The task that keeps a base branch's breaks up to date."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from bot.concurrency import each
from bot.config.schema import Config
from bot.context import files, notify
from bot.context.repo import Repo
from bot.context.survey import last_survey
from bot.db import facts
from bot.diagnosis.gather import issues, merged
from bot.model.landings import landed_number
from bot.queue.model import Followup
from bot.trunk import notices, records, store
from bot.trunk.breaks import breaks_of, incidents
from bot.trunk.clues import ClueReader
from bot.trunk.history import History, read_history
from bot.trunk.model import BreakRecord
from bot.trunk.results import refresh_commit


async def refresh_trunk(repo: Repo, branch: str) -> Followup:
    if await facts.note(repo.database, repo.id, notices.WATCHED_SINCE, datetime) is None:
        await facts.save_note(repo.database, repo.id, notices.WATCHED_SINCE, repo.now.replace(microsecond=0))
    tips = (await last_survey(repo)).tips
    if branch not in tips or not (default_tip := tips.get(repo.record.default_branch)):
        return Followup()
    stored = await store.breaks_of(repo.database, repo.id, branch, repo.now - store.BREAKS_KEPT)
    watched = {name for record in stored if not record.found.ending for name in record.found.families}
    note = f"breaks-searched:{branch}"
    searched = await facts.note(repo.database, repo.id, note, frozenset[str]) or frozenset()
    history = await read_history(repo, tips[branch], watched, searched)
    found = list(stored)
    if history.failures or watched:
        config = (await files.config_at(repo, default_tip)).config
        found = await _records(repo, branch, history, stored, config, default_tip)
        if accused := _newly_accused(stored, found):
            del history  # it may be large
            # A lost webhook may hide an issue or a re-run that clears the commit.
            await issues.catch_up(repo)
            await each(refresh_commit(repo, sha) for sha in accused)
            history = await read_history(repo, tips[branch], watched, searched)
            found = await _records(repo, branch, history, stored, config, default_tip)
        found = [await _with_pull(repo, history, record) for record in found]
        await _save(repo, stored, found)
    if history.versions != searched:
        await facts.save_note(repo.database, repo.id, note, history.versions)
    is_announced = found and branch == repo.record.default_branch and repo.can_write("issues")
    if is_announced and (await files.config_at(repo, default_tip)).config.trunk.issue:
        await notices.keep_issues(repo, found)
    return Followup()


async def _records(
    repo: Repo, branch: str, history: History, stored: Sequence[BreakRecord], config: Config, default_tip: str
) -> list[BreakRecord]:
    found = await asyncio.to_thread(incidents, history.failures)
    clues = await ClueReader(repo, branch, history, config, default_tip).read(found)
    breaks = await asyncio.to_thread(breaks_of, found, history.commits, clues)
    positions = {commit.sha: position for position, commit in enumerate(history.commits)}
    return records.updated(stored, breaks, branch, positions, history.tested_at)


def _newly_accused(stored: Sequence[BreakRecord], found: Sequence[BreakRecord]) -> set[str]:
    """Each new culprit, and its parent."""
    known = {record.found.culprit for record in stored}
    breaks = [one.found for one in found if one.found.culprit and one.found.culprit not in known]
    return {sha for one in breaks for sha in (one.first_failing.sha, one.last_good) if sha}


async def _with_pull(repo: Repo, history: History, record: BreakRecord) -> BreakRecord:
    culprit = record.found.culprit
    if record.pull or record.found.ending or not culprit:
        return record
    if landed := (await merged.landed_as(repo, [culprit.sha])).get(culprit.sha):
        return structs.replace(record, pull=landed.number)
    # GitHub knows no pull request for a commit that a stack or another system landed.
    commit = next((commit for commit in history.commits if commit.sha == culprit.sha), None)
    return structs.replace(record, pull=(landed_number(commit) if commit else None) or 0)


async def _save(repo: Repo, stored: Sequence[BreakRecord], found: Sequence[BreakRecord]) -> None:
    before, ids = {record.id: record for record in stored}, {record.id for record in found}
    changed = [record for record in found if record != before.get(record.id)]
    dropped = [record for record in stored if record.id not in ids]
    if not (changed or dropped):
        return
    news = [record for record in changed if _shown_to_pulls(record) != _shown_to_pulls(before.get(record.id))]
    accused = {record.pull for record in news if record.pull}
    families = {name for record in news for name in record.found.families}
    await repo.mark("pull", accused, "background")  # in case the process dies once the records are stored
    await store.save_breaks(repo.database, repo.id, changed, dropped)
    await repo.mark("pull", accused)
    if families:
        await notify.refresh_pulls(
            repo, lambda pull: "background" if families & pull.diagnosis.watched_families else None
        )


def _shown_to_pulls(record: BreakRecord | None) -> object:
    """What pull requests are told of a break."""
    return record and (record.found.suspects, record.found.cause, record.found.is_confirmed, record.pull)
