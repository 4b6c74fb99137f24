"""Looking over a whole repository for what changed, whether or not a webhook said so."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import structs

from bot.cc import subscribe
from bot.concurrency import each, together
from bot.context import files, notify
from bot.context.repo import Repo
from bot.context.survey import Survey, last_survey, save_group, save_survey
from bot.db import pulls
from bot.db.pull_record import PullRecord
from bot.diagnosis.gather import issues, merged
from bot.diagnosis.gather.evidence import READER_VERSION, digest
from bot.github import actions, git
from bot.github import pulls as github_pulls
from bot.github.errors import Refused
from bot.merge.ghstack import is_scaffolding
from bot.model.github import Pull
from bot.model.landings import resolved
from bot.model.records import MergeGroup
from bot.queue.model import Followup
from bot.refresh.recheck import pulls_to_recheck
from bot.trunk import results as trunk_results
from bot.trunk.flake_counts import recount_flakes

_NEWEST_COMMITS = 20  # of a branch, which are read as soon as they appear
_RECHECKED_COMMITS = 3
_LISTS_LAG = timedelta(seconds=30)  # a list may not yet show what a webhook tells of
_STILL_RUNNING = timedelta(days=2)
_HISTORY_BUDGET = 100  # requests in one sweep


async def survey(repo: Repo) -> Survey:
    async with repo.exclusive("survey"):
        before, started = await last_survey(repo), repo.now
        _, _, groups = await together(
            _note_pulls(repo, before.pulls_read_at), issues.catch_up(repo), git.merge_groups(repo.api)
        )
        bases = {record.base for record in await notify.active_pulls(repo) if not is_scaffolding(record.base)}
        branches = list({repo.record.default_branch, *bases})
        tips = dict(zip(branches, await each(git.branch_tip(repo.api, branch) for branch in branches), strict=True))
        found = structs.replace(
            before,
            pulls_read_at=started,
            tips={branch: tip for branch, tip in tips.items() if tip},
            groups={group.sha: group for group in groups},
        )
        if default := tips[repo.record.default_branch]:
            # A release that reads logs another way changes verdicts as a new configuration does.
            folder = digest((READER_VERSION, await files.github_folder(repo, default)))
            found = structs.replace(found, github_folder=folder)
            lists = (await files.config_at(repo, default)).config.cc
            await subscribe.subscribe_issues(repo, lists, (before.pulls_read_at or repo.since) - issues.OVERLAP)
        for branch, tip in found.tips.items():
            if tip != before.tips.get(branch):
                await _note_commits(repo, tip, before.tips.get(branch))
                await _note_conflicts(repo, branch, tip, before.tips.get(branch))
        if found.github_folder != before.github_folder:
            await notify.refresh_pulls(repo, lambda record: "now" if record.merge.waiting else "background")
        await _note_groups(repo, before.groups, found.groups)
        await save_survey(repo, found)
        await repo.mark("group", found.groups, "later")
        await repo.mark("skips", [""])
        await repo.mark("trunk", (branch for branch, tip in found.tips.items() if tip != before.tips.get(branch)))
        return found


async def refresh_repo(repo: Repo, after_webhook: bool) -> Followup:
    await survey(repo)
    return Followup(alarm=repo.now + _LISTS_LAG if after_webhook else None)


async def sweep(repo: Repo) -> Followup:
    """A survey, and a second look at whatever a lost webhook could have left stale."""
    found = await survey(repo)
    await repo.mark("pull", await pulls_to_recheck(repo), "sweep")
    await repo.mark("group", found.groups, "sweep")
    await repo.mark("trunk", found.tips, "sweep")
    await _note_runs(repo, found)
    for tip in found.tips.values():
        commits = await trunk_results.lineage(repo, tip, until=repo.now - _STILL_RUNNING)
        unsettled = [commit for commit in commits if commit.digest and not commit.settled]
        await repo.mark("commit", (commit.sha for commit in (*commits[:_RECHECKED_COMMITS], *unsettled)), "sweep")
    if default := found.tips.get(repo.record.default_branch):
        await merged.catch_up(repo, repo.record.default_branch)
        await trunk_results.fill_history(repo, default, _HISTORY_BUDGET)
        await recount_flakes(repo, default)
    return Followup()


async def _note_pulls(repo: Repo, read_at: datetime | None) -> None:
    listed = await github_pulls.open_pulls(repo.api) if read_at is None else []
    listed += await github_pulls.updated_since(repo.api, (read_at or repo.since) - issues.OVERLAP)
    known = await pulls.records(repo.database, repo.id, [pull.number for pull in listed])
    moved = (pull.number for pull in listed if _has_moved(repo, pull, known.get(pull.number)))
    # Its own webhook is probably on its way. If a running task misses the change, the next survey lists it again.
    await repo.mark("pull", moved, "shortly")
    touched = (pull.number for pull in listed if pull.number in known and _was_touched(pull, known[pull.number]))
    await repo.mark("pull", touched, "sweep")
    unknown = [first_record(repo, pull) for pull in listed if pull.number not in known]
    await pulls.save_records(repo.database, repo.id, unknown, replace=False)


def first_record(repo: Repo, pull: Pull) -> PullRecord:
    return PullRecord(
        number=pull.number,
        head=pull.head.sha,
        base=pull.base.ref,
        head_since=repo.api.clock.latest,
        updated_at=pull.updated_at,
        is_open=pull.is_open,
        labels=frozenset(label.name for label in pull.labels),
        tracked=pull.created_at >= repo.since,
    )


def _was_touched(pull: Pull, record: PullRecord) -> bool:
    """Since it was read, and not only by Checkup's own write of the summary."""
    is_own_write = pull.updated_at == record.comments.written_at and {one.name for one in pull.labels} == record.labels
    return pull.updated_at > record.updated_at and not is_own_write


def _has_moved(repo: Repo, pull: Pull, record: PullRecord | None) -> bool:
    if record is None:
        return pull.updated_at >= repo.since
    return (pull.head.sha, pull.base.ref, pull.is_open) != (record.head, record.base, record.is_open)


async def _note_groups(repo: Repo, before: dict[str, MergeGroup], now: dict[str, MergeGroup]) -> None:
    """Refreshes the pull requests that entered or left a merge queue."""
    await each(save_group(repo, group) for sha, group in now.items() if sha not in before)
    await repo.mark("pull", {group.number for group in before.values()} ^ {group.number for group in now.values()})


async def _note_commits(repo: Repo, tip: str, old_tip: str | None) -> None:
    commits = await trunk_results.lineage(repo, tip, _NEWEST_COMMITS if old_tip else 1)
    end = next((index for index, commit in enumerate(commits) if commit.sha == old_tip), len(commits))
    await repo.mark("commit", (commit.sha for commit in commits[:end]))
    if old_tip and end == len(commits):
        # The branch may have been rewritten, and the commits that excused a failure be gone.
        await notify.refresh_pulls(repo, lambda record: "now" if record.diagnosis.watched_families else None)
    # Another system may close a pull request before its commit arrives.
    named = [number for commit in commits[:end] for number in resolved(commit.message, repo.url)]
    records = await pulls.records(repo.database, repo.id, named)
    await repo.mark("pull", (number for number, record in records.items() if record.merge.handled_ending == "closed"))


async def _note_conflicts(repo: Repo, branch: str, tip: str, old_tip: str | None) -> None:
    """Refreshes the green pull requests whose files the branch has changed: no webhook tells of a conflict."""
    active = await notify.active_pulls(repo)
    green = [one.number for one in active if (one.base, one.diagnosis.state) == (branch, "success")]
    if not (green and old_tip):
        return
    try:
        moved = {file.filename for file in (await git.compare(repo.api, old_tip, tip)).files}
    except Refused:
        # The branch was rewritten, so any file may have changed.
        await repo.mark("pull", green, "background")
        return
    for number in green:
        last = await pulls.diagnosis(repo.database, repo.id, number)
        if last and not moved.isdisjoint(last.change.files):
            await repo.mark("pull", [number], "background")


async def _note_runs(repo: Repo, found: Survey) -> None:
    """Runs that changed after their pull request or commit was last read."""
    started = repo.now
    runs = [run for run in await actions.newest_runs(repo.api) if run.updated_at >= (found.runs_read_at or repo.since)]
    changed_at = {run.head_sha: run.updated_at for run in sorted(runs, key=lambda run: run.updated_at)}
    records: Sequence[PullRecord] = await pulls.open_records(repo.database, repo.id)
    stale = [
        record.number
        for record in records
        if record.head in changed_at and changed_at[record.head] >= (record.refreshed_at or repo.since)
    ]
    groups = (git.merge_group(run.head_branch or "", run.head_sha) for run in runs if run.event == "merge_group")
    left = {group.number for group in groups if group and group.sha not in found.groups}
    await repo.mark("pull", [*stale, *(record.number for record in records if record.number in left)], "sweep")
    for tip in found.tips.values():
        commits = await trunk_results.lineage(repo, tip, _NEWEST_COMMITS)
        await repo.mark("commit", (commit.sha for commit in commits if commit.sha in changed_at), "sweep")
    async with repo.exclusive("survey"):
        await save_survey(repo, structs.replace(await last_survey(repo), runs_read_at=started - issues.OVERLAP))
