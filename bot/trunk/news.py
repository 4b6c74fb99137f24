"""Which of a base-branch commit's results are news, and who must hear of them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from itertools import takewhile

from bot.context import notify
from bot.context.repo import Repo
from bot.context.survey import last_survey
from bot.db.pull_record import PullRecord
from bot.diagnosis.baseline import MOST_ANCESTORS, all_passed, findings_of, rounds
from bot.diagnosis.flakiness import flaky_sightings, retried_jobs
from bot.diagnosis.gather import retried
from bot.diagnosis.snapshot import TrunkResult
from bot.diagnosis.store import pull_findings
from bot.model.jobs import Job
from bot.model.records import RetriedJob
from bot.queue import intervals
from bot.queue.model import Followup, Timing
from bot.queue.schedule import Heard
from bot.trunk import store
from bot.trunk.store import Families, StoredCommit

_USUALLY_ENOUGH = 3  # commits, to find a family's last result


async def follow_commit(repo: Repo, sha: str, heard: Heard) -> Followup | None:
    """None if the commit must be read. A pass can wait, unless it may be a fix, or a baseline's first result."""
    commits = await _near(repo, sha)
    if not (heard.is_progress and commits and commits[0].read_at):
        return None
    read_at = commits[0].read_at + (intervals.SLOWEST if heard.awaited > intervals.FEW_JOBS else intervals.SLOW)
    active = await notify.active_pulls(repo)
    if repo.now >= read_at or any(sha in one.rerun.awaited_commits for one in active):
        return None
    watching = (one.diagnosis for one in active if sha in one.diagnosis.watched_commits)
    names = {name for one in watching for name in one.watched_families}
    names.update(await store.red_families(repo.database, repo.id, [commit.sha for commit in commits]))
    failed = await _last_results(repo, sha, names)
    undecided = [name for name in names if failed.get(name, True)]
    here = await store.jobs_on(repo.database, repo.id, [sha], undecided)
    ended = {event.id for event in heard.events if event.kind == "job" and event.conclusion}
    may_have_appeared = len(here) < len(undecided) and any(not event.conclusion for event in heard.events)
    if may_have_appeared or any(job.id in ended for jobs in here.values() for job in jobs):
        return None
    return heard.followup(read_at)


async def store_results(repo: Repo, sha: str, families: Families) -> None:
    changed = await store.changed_families(repo.database, repo.id, sha, families)
    # A job that has only started changes no verdict.
    results = {name for name in changed if any(job.outcome != "pending" for job in families.jobs.get(name, ()))}
    survey = await last_survey(repo)
    before = await _last_results(repo, sha, results)
    news = results - await _still_passing(repo, sha, survey.tips.values(), families, before)
    flaky = [pair for family in news for pair in flaky_sightings([TrunkResult(sha, families.jobs[family])])]
    await retried.keep(repo, [RetriedJob(job, url, sha, sha) for job, url in retried_jobs(flaky)])
    telling = notify.refresh_after(repo, await _timing(repo, sha, families, news, before)) if news else nullcontext()
    async with telling:
        await store.save_families(repo.database, repo.id, sha, families, changed, repo.now)
    if ended := {name for name in results - news if _has_ended(families.jobs[name])}:
        # Their verdicts stand, but their comments name an ancestor as the baseline.
        watching = (one for one in await notify.active_pulls(repo) if sha in one.diagnosis.watched_commits)
        await repo.mark(
            "pull", (one.number for one in watching if ended & one.diagnosis.watched_families), "background"
        )
    if news:
        await repo.mark("group", survey.groups, "later")
    if results:
        await repo.mark("trunk", survey.tips if repo.hears_webhooks else ())


async def _still_passing(
    repo: Repo, sha: str, tips: Iterable[str], families: Families, before: Mapping[str, bool]
) -> set[str]:
    """The families that passed last time and go on passing, and have not failed on a later commit either."""
    passing = {
        name
        for name, failed in before.items()
        if not failed and all(job.outcome == "pending" or job.conclusion == "success" for job in families.jobs[name])
    }
    lineages = [await _near(repo, tip) for tip in tips if passing]
    later = {commit.sha for commits in lineages for commit in takewhile(lambda one: one.sha != sha, commits)}
    return passing.difference(await store.red_families(repo.database, repo.id, later))


async def _timing(
    repo: Repo, sha: str, families: Families, news: set[str], failed_before: Mapping[str, bool]
) -> Callable[[PullRecord], Timing | None]:
    """How soon a pull request must hear of the new results."""
    findings = findings_of(job for family in news for job in families.jobs[family])
    sharing, keys = await notify.sharing(repo, findings), {finding.key for finding in findings}
    excused = await pull_findings.excused_for_now(repo.database, repo.id)
    fixed = {
        name for name in news if failed_before.get(name) and any(map(all_passed, rounds(families.jobs[name])[-1:]))
    }
    ended = {name for name in news if _has_ended(families.jobs[name])}

    def timing_for(record: PullRecord) -> Timing | None:
        if news.isdisjoint(record.diagnosis.watched_families):
            return None
        may_turn = record.number in sharing or not excused.get(record.number, keys) <= keys
        if may_turn or sha in record.diagnosis.watched_commits or record.merge.waiting:
            return "now"
        if fixed & record.diagnosis.watched_families:
            return "soon"
        # No verdict turns on the rest, so it is told once, when all the shards have ended.
        return "background" if ended & record.diagnosis.watched_families else None

    return timing_for


def _has_ended(jobs: Sequence[Job]) -> bool:
    return bool(jobs) and all(job.outcome != "pending" for job in jobs)


async def _last_results(repo: Repo, sha: str, names: Collection[str]) -> dict[str, bool]:
    """Whether each family's newest stored result up to this commit is a failure. One without a result is left out."""
    if not names:
        return {}
    shas = [commit.sha for commit in await _near(repo, sha) if commit.digest]
    found: dict[str, bool] = {}
    for some in (shas[:_USUALLY_ENOUGH], shas[_USUALLY_ENOUGH:]):
        undecided = set(names) - found.keys()
        stored = await store.jobs_on(repo.database, repo.id, some, undecided) if some and undecided else {}
        for (_, name), jobs in sorted(stored.items(), key=lambda item: shas.index(item[0][0])):
            failed = any(job.failed for job in jobs)
            if failed or (_has_ended(jobs) and any(job.outcome == "passed" for job in jobs)):
                found.setdefault(name, failed)
    return found


async def _near(repo: Repo, sha: str) -> list[StoredCommit]:
    """A commit, and the ancestors that can stand in for it as a baseline."""
    return await store.lineage(repo.database, repo.id, sha, MOST_ANCESTORS + 1)
