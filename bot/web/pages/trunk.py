"""A base branch as a grid of jobs and commits, and one of its commits."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date, datetime
from itertools import groupby
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from bot.diagnosis.baseline import tested_something
from bot.diagnosis.runs.families import family_name
from bot.markdown import one_line
from bot.model.findings import Finding
from bot.model.jobs import Job
from bot.trunk import store as trunk_store
from bot.trunk import wording
from bot.trunk.model import BreakEnding, BreakRecord, Cause, FailureKind
from bot.trunk.status import WORST_FIRST, Status, family_status, job_status, latest_jobs
from bot.trunk.store import StoredCommit
from bot.web.pages import store
from bot.web.pages.problem import ErrorPage
from bot.web.pages.request import PageContext, Words, has_words

ShownResults = Mapping[str, Mapping[str, tuple[Job, ...]]]  # by family, then by commit

_SHA = r"^[0-9a-fA-F]{4,64}\Z"
_PAST_BREAKS = 30
_OPEN_ROWS = 100
_KINDS = {"timeout": "A job runs past its time limit.", "no_start": "The workflow cannot start."}
_TROUBLE = frozenset({"failed", "infra", "cancelled", "retried"})


class TrunkFilters(Struct, frozen=True, rename={"start": "from"}):
    q: Words = ""
    show: Annotated[Literal["all", "red", "failing"], Meta(description="all, red or failing")] = "all"
    branch: Annotated[str, Meta(description="a branch's name")] = ""
    start: Annotated[str, Meta(pattern=_SHA, description="a commit's SHA, of four characters or more")] = ""
    commits: Annotated[int, Meta(ge=1, le=100, description="a number from 1 to 100")] = 50


class ShownCommit(Struct, frozen=True):
    sha: str
    subject: str
    author: str
    committed_at: datetime
    read: bool  # whether Checkup has its results yet
    result: Status = "none"  # the worst of the jobs that are shown

    @property
    def words(self) -> str:
        return f"{self.sha[:7]} {self.subject} {self.author}"


class Trouble(Struct, frozen=True):
    url: str
    headline: str


class Row(Struct, frozen=True):
    name: str
    results: list[Status]  # one for each commit
    troubles: dict[int, Trouble]  # by the commit's position
    failing: bool


class Group(Struct, frozen=True):
    name: str
    results: list[Status]  # the worst of its rows'
    jobs: list[Row]


class ShownBreak(Struct, frozen=True):
    """What has failed since one commit, or did."""

    began: ShownCommit
    last_good: str | None
    untested: int  # commits between the two, any of which may be the cause
    jobs: dict[str, str]  # the address of each one's newest failure
    findings: list[Finding]
    kinds: list[FailureKind]
    total: int  # of its tests, files and jobs; only the first 50 are listed
    confirmed: bool
    cause: Cause
    explanation: str  # Markdown
    began_at: datetime
    ended_at: datetime | None
    ended_by: str | None
    ending: BreakEnding | None
    pulls_hit: int
    issue: int | None

    @property
    def words(self) -> str:
        shas = (sha[:7] for sha in (self.last_good, self.ended_by) if sha)
        issue = f"issue {self.issue}" if self.issue else ""
        return " ".join(
            [self.began.words, *shas, issue, self.explanation, *self.sentences, *self.jobs, _words(self.findings)]
        )

    @property
    def sentences(self) -> list[str]:
        """For the failures that have no finding to show."""
        return [_KINDS[kind] for kind in self.kinds if kind in _KINDS]


class TrunkView(Struct, frozen=True):
    branch: str
    branches: list[str]
    filters: TrunkFilters
    commits: list[ShownCommit]
    has_results: bool
    failures: list[ShownBreak]
    past_breaks: list[ShownBreak]
    groups: list[Group]
    older: str | None

    def starts_open(self, group: Group) -> bool:
        """A large grid opens on what is failing."""
        return group.jobs[0].failing or sum(len(one.jobs) for one in self.groups) <= _OPEN_ROWS

    def listed_commits(self) -> list[ShownCommit]:
        """Words that are in no commit are a search for jobs, and leave the list whole."""
        return [commit for commit in self.commits if has_words(commit.words, self.filters.q)] or self.commits

    def days(self) -> list[tuple[date, int]]:
        """Each with its number of columns."""
        days = (commit.committed_at.date() for commit in self.commits)
        return [(day, len(list(same))) for day, same in groupby(days)]


async def trunk_page(ctx: PageContext) -> TrunkView:
    filters, tips = ctx.filters(TrunkFilters, "trunk"), await ctx.tips()
    branch = filters.branch or ctx.repo.default_branch
    if branch not in tips and branch != ctx.repo.default_branch:
        advice = f"Checkup follows the branches that active pull requests go into: {', '.join(sorted(tips))}."
        raise ErrorPage(404, "No results for that branch", advice, {"The default branch": ctx.path("trunk")})
    start = filters.start and await _full_sha(ctx, filters.start, "trunk?from=")
    commits = await trunk_store.lineage(ctx.database, ctx.repo.id, start or tips.get(branch, ""), filters.commits + 1)
    shown, older = commits[: filters.commits], commits[filters.commits :]
    results = await store.results_on(ctx.database, ctx.repo.id, [commit.sha for commit in shown])
    has_results = any(tested_something(job) for found in results.values() for jobs in found.values() for job in jobs)
    records = await trunk_store.breaks_of(ctx.database, ctx.repo.id, branch, ctx.now - trunk_store.BREAKS_KEPT)
    # Two breaks may begin within one second, and then only their commits give the order.
    places = {commit.sha: index for index, commit in enumerate(commits)}
    records.sort(key=lambda record: places.get(record.found.first_failing.sha, len(places)))
    current = await _open_at(ctx, start, records)
    past = [one for one in records if one.found.ending and one.found.is_confirmed and one not in current]
    hits = await trunk_store.hit_counts(ctx.database, ctx.repo.id, [record.id for record in (*current, *past)])

    def matching(some: Sequence[BreakRecord]) -> list[ShownBreak]:
        breaks = (_shown_break(record, hits.get(record.id, 0), ctx.repo.html_url) for record in some)
        return [one for one in breaks if has_words(one.words, filters.q)]

    failing = _failing_families(current)
    groups = await asyncio.to_thread(_groups, results, shown, failing, filters)
    if filters.q and not groups and any(has_words(_shown(commit).words, filters.q) for commit in shown):
        groups = await asyncio.to_thread(_groups, results, shown, failing, structs.replace(filters, q=""))
    return TrunkView(
        branch=branch,
        branches=sorted(tips),
        filters=filters,
        commits=[
            _shown(commit, _worst(group.results[index] for group in groups)) for index, commit in enumerate(shown)
        ],
        has_results=has_results,
        failures=matching(current),
        past_breaks=matching(past)[:_PAST_BREAKS],
        groups=groups,
        older=older[0].sha if older else None,
    )


def _worst(statuses: Iterable[Status]) -> Status:
    return min(set(statuses), key=WORST_FIRST.index, default="none")


def _shown(commit: StoredCommit, result: Status = "none") -> ShownCommit:
    return ShownCommit(
        commit.sha, one_line(commit.subject), commit.author, commit.committed_at, bool(commit.digest), result
    )


def _words(findings: Iterable[Finding]) -> str:
    return " ".join(f"{one.test or ''} {one.file or ''} {one.message}" for one in findings)


async def _full_sha(ctx: PageContext, given: str, page: str) -> str:
    """`page` is the address that a SHA completes."""
    found = await store.shas_starting(ctx.database, ctx.repo.id, given.lower(), 5) if re.match(_SHA, given) else []
    if not found:
        advice = "Checkup keeps the recent commits of base branches. Give four characters or more of the SHA."
        raise ErrorPage(404, "No results for that commit", advice, {"The trunk": ctx.path("trunk")})
    if found[1:]:
        advice = f"Several commits begin with {given}. Give more of the SHA."
        links = {sha[: len(given) + 8]: ctx.path(page + sha) for sha in found}
        raise ErrorPage(400, "That SHA is ambiguous", advice, links)
    return found[0]


def _names(by_commit: Mapping[str, tuple[Job, ...]]) -> tuple[str, str]:
    """The name of a family's group, and the family's own name."""
    job = next(iter(by_commit.values()))[0]
    return job.workflow or "Other checks", family_name(job)


async def _open_at(ctx: PageContext, start: str, records: Sequence[BreakRecord]) -> list[BreakRecord]:
    """The breaks that were under way at an earlier commit, or without one, now."""
    if not start:
        return [record for record in records if not record.found.ending]
    before = {
        commit.sha for commit in await trunk_store.lineage(ctx.database, ctx.repo.id, start, trunk_store.MOST_COMMITS)
    }
    return [
        record
        for record in records
        if record.found.first_failing.sha in before
        and not (record.found.ended_by and record.found.ended_by.sha in before)
    ]


def _failing_families(records: Iterable[BreakRecord]) -> set[str]:
    """A break lists all its families, but only its first parts say which of them pass again."""
    failing: set[str] = set()
    for found in (record.found for record in records):
        still = {job.family for part in found.parts if not part.is_fixed for job in part.jobs}
        failing |= still if any(part.is_fixed for part in found.parts) and not found.ending else found.families
    return failing


def _shown_break(record: BreakRecord, pulls_hit: int, url: str) -> ShownBreak:
    found, first = record.found, record.found.first_failing
    parts = [part for part in found.parts if found.ending or not part.is_fixed]
    return ShownBreak(
        began=ShownCommit(first.sha, one_line(first.title), first.author, first.committed_at, True, "failed"),
        last_good=found.last_good,
        untested=found.suspect_count - 1,
        jobs={job.name: job.url for part in parts for job in part.jobs},
        findings=[part.finding for part in parts if part.finding],
        kinds=sorted({part.kind for part in parts}),
        total=found.part_count,
        confirmed=found.is_confirmed,
        cause=found.cause,
        explanation=wording.cause(found, url) if found.cause in ("outside", "flaky", "infra") else "",
        began_at=found.began_at,
        ended_at=found.ended_at,
        ended_by=found.ended_by.sha if found.ended_by else None,
        ending=found.ending,
        pulls_hit=pulls_hit,
        issue=record.issue or None,
    )


def _groups(
    results: ShownResults, commits: Sequence[StoredCommit], failing: Set[str], filters: TrunkFilters
) -> list[Group]:
    """What is failing comes first."""
    rows = defaultdict(list)
    for key, found in results.items():
        cells = [found.get(commit.sha, ()) for commit in commits]
        statuses = [family_status(jobs) for jobs in cells]
        troubles = {index: _trouble(cells[index]) for index, one in enumerate(statuses) if one in _TROUBLE}
        group, name = _names(found)
        # A whole run has a row only where it says something that its jobs do not.
        is_telling = "failed" in statuses or not next(iter(found.values()))[0].is_whole_run
        is_wanted = filters.show == "all" or key in failing or (filters.show == "red" and troubles)
        if is_telling and is_wanted and (not filters.q or has_words(_row_words(found, troubles), filters.q)):
            rows[group].append(Row(name, statuses, troubles, key in failing))
    groups = [
        Group(
            name,
            [_worst(column) for column in zip(*(row.results for row in members), strict=True)],
            sorted(members, key=lambda row: (not row.failing, row.name.casefold())),
        )
        for name, members in rows.items()
    ]
    return sorted(groups, key=lambda group: (not group.jobs[0].failing, group.name.casefold()))


def _row_words(by_commit: Mapping[str, tuple[Job, ...]], troubles: Mapping[int, Trouble]) -> str:
    """A break names the shards and the findings, so those find the row too."""
    jobs = [job for members in by_commit.values() for job in members]
    headlines = (trouble.headline for trouble in troubles.values())
    findings = {finding for job in jobs for finding in job.findings}
    return " ".join([" / ".join(_names(by_commit)), *{job.name for job in jobs}, *headlines, _words(findings)])


def _trouble(jobs: Sequence[Job]) -> Trouble:
    red = [job for job in latest_jobs(jobs) if job.red] or [job for job in jobs if job.red]
    job = min(red, key=lambda job: WORST_FIRST.index(job_status(job)))
    return Trouble(job.url, one_line((job.evidence and job.evidence.reading.headline) or "", 160))


class CommitJob(Struct, frozen=True):
    name: str
    url: str
    result: Status
    attempt: int
    run_again: bool
    findings: tuple[Finding, ...]


class CommitView(Struct, frozen=True):
    commit: ShownCommit
    parent: str | None
    jobs: list[CommitJob]


async def commit_page(ctx: PageContext) -> CommitView:
    sha = await _full_sha(ctx, ctx.subject, "commit/")
    commits = await trunk_store.lineage(ctx.database, ctx.repo.id, sha, 2)
    results = await store.results_on(ctx.database, ctx.repo.id, [sha])
    jobs = [
        CommitJob(
            _name_on_commit(job), job.url, job_status(job), job.attempt, _run_again(job, found[sha]), job.findings
        )
        for found in results.values()
        for job in found[sha]
        if not job.copy_of and (not job.is_whole_run or job.outcome == "failed")
    ]
    jobs.sort(key=lambda job: (WORST_FIRST.index(job.result), job.name.casefold()))
    return CommitView(
        _shown(commits[0], _worst(family_status(found[sha]) for found in results.values())),
        commits[1].sha if commits[1:] else None,
        jobs,
    )


def _name_on_commit(job: Job) -> str:
    return f"{job.name} could not start" if job.is_whole_run else job.full_name


def _run_again(job: Job, family: Sequence[Job]) -> bool:
    later = (other for other in family if other.attempt > job.attempt and not other.copy_of)
    return any((other.run_id, other.name) == (job.run_id, job.name) for other in later)
