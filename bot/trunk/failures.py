"""When each test or file of one family began to fail on a branch, and when it stopped."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from bot.diagnosis.baseline import finished, rounds, tested_something
from bot.diagnosis.runs.families import same_shard
from bot.diagnosis.tool_runs import left_undone
from bot.model.findings import Finding
from bot.model.github import Commit
from bot.model.jobs import Job
from bot.trunk.model import FailureKind

Subject = tuple[FailureKind, str]


class Seen(Struct, frozen=True, gc=False):
    """A job's failure or pass. Positions count a branch's commits from the oldest."""

    position: int
    job: Job
    subject: Subject = ("job", "")
    finding: Finding | None = None

    @property
    def key(self) -> str:
        return self.finding.key if self.finding else ""


class Failure(Struct, gc=False):
    """One subject's failures in one family, with no pass between them."""

    family: str
    kind: FailureKind
    subject: str
    last_good: Seen | None
    sightings: list[Seen]  # after the first, one that the next repeats has no subject or finding
    end: Seen | None = None
    is_removed: bool = False
    had_passed: bool = False  # on a commit where it now fails, so something else than the code has changed
    earlier: int = 0  # stretches in which it failed the same way
    came_and_went: bool = False  # one of them was a single failure
    passed_on_retry: bool = False  # in this stretch or an earlier one

    @property
    def began(self) -> int:
        return self.sightings[0].position

    @property
    def suspects(self) -> range:
        return range(self.last_good.position + 1 if self.last_good else self.began, self.began + 1)

    @property
    def keys(self) -> set[str]:
        return {seen.key for seen in self.sightings if seen.subject == self.sightings[0].subject}


def failures_of(family: str, history: Mapping[int, Sequence[Job]]) -> list[Failure]:
    """`history` has the family's jobs by their commit's position."""
    attempts = [_Attempt(position, jobs) for position in sorted(history) for jobs in rounds(history[position])]
    failing: dict[Subject, Failure] = {}
    ended: dict[Subject, list[Failure]] = defaultdict(list)
    bare: dict[tuple[int, int], Seen] = {}  # shared by a job's thousands of failures
    for index, attempt in enumerate(attempts):
        for subject, seen in attempt.failing.items():
            if subject not in failing:
                failing[subject] = _begin(family, subject, seen, attempts, index, ended.get(subject, ()))
            elif seen.job.execution != failing[subject].sightings[-1].job.execution:
                # A re-run copies the jobs that it leaves alone, and a copy is no further sighting.
                _add(failing[subject].sightings, seen, bare)
        for subject in failing.keys() - attempt.failing.keys():
            if passed := attempt.passes(failing[subject].sightings[-1]):
                failure = failing.pop(subject)
                failure.end = passed
                failure.passed_on_retry |= failure.sightings[-1].position == passed.position
                ended[subject].append(failure)
    return [*(failure for stretches in ended.values() for failure in stretches), *failing.values()]


def _add(sightings: list[Seen], seen: Seen, bare: dict[tuple[int, int], Seen]) -> None:
    last = sightings[-1]
    if len(sightings) > 1 and last.finding and last.subject[0] == "finding" and last.key == seen.key:
        sightings[-1] = bare.setdefault((last.position, last.job.id), Seen(last.position, last.job))
    sightings.append(seen)


def _begin(
    family: str, subject: Subject, seen: Seen, attempts: Sequence["_Attempt"], index: int, before: Sequence[Failure]
) -> Failure:
    passes = (passed for back in range(index - 1, -1, -1) if (passed := attempts[back].passes(seen)))
    last_good = next(passes, None)
    had_passed = last_good is not None and last_good.position == seen.position
    while last_good and last_good.position == seen.position:
        last_good = next(passes, None)
    alike = [failure for failure in before if seen.key in failure.keys]
    return Failure(
        family,
        *subject,
        last_good,
        [seen],
        had_passed=had_passed,
        earlier=len(alike),
        came_and_went=any(len(failure.sightings) == 1 for failure in alike),
        passed_on_retry=any(failure.passed_on_retry for failure in alike),
    )


def _subjects(job: Job) -> Iterator[tuple[Subject, Finding | None]]:
    first = job.findings[0] if job.findings else None
    if job.is_whole_run:
        yield ("no_start", ""), None
    elif job.machinery_failed:
        yield ("infra", ""), first
    elif job.evidence and job.evidence.timed_out:
        yield ("timeout", ""), None
    elif not any(finding.test or finding.file for finding in job.findings):
        yield ("job", ""), first
    for finding in job.findings:
        if (name := finding.test or finding.file) and finding.kind != "infra":
            yield _named(name), finding


@lru_cache(maxsize=20_000)
def _named(name: str) -> Subject:
    """Cached, so that the sightings of one test share it."""
    return "finding", name


class _Attempt:
    """A family's jobs on one commit, as they stood after one attempt."""

    def __init__(self, position: int, jobs: Sequence[Job]) -> None:
        self._position, self._jobs = position, jobs
        self._failed = failed = [job for job in jobs if job.failed]
        self.failing: dict[Subject, Seen] = {}
        self._passes: dict[int, Seen] = {}  # by the id of the job that failed
        for job in failed:
            for subject, finding in _subjects(job):
                self.failing.setdefault(subject, Seen(position, job, subject, finding))
        self._is_finished = finished(jobs)
        self._is_whole = all(job.fully_read for job in failed)
        self._kinds = {finding.kind for job in failed for finding in job.findings if finding.test or finding.file}
        self._stopped_early = any(
            job.evidence and (job.evidence.skipped_steps or left_undone(job.evidence.reading, None, None, False))
            for job in failed
        )

    def passes(self, failure: Seen) -> Seen | None:
        """The job that shows the failure to be absent here. One that stopped before reaching it shows nothing."""
        if failure.subject in self.failing or not self._shows_absence(failure.subject, failure.finding):
            return None
        if failure.job.id not in self._passes:
            ran = [job for job in self._jobs if tested_something(job)]
            passed = next((job for job in ran if same_shard(failure.job, job)), ran[0])
            self._passes[failure.job.id] = Seen(self._position, passed)
        return self._passes[failure.job.id]

    def _shows_absence(self, subject: Subject, finding: Finding | None) -> bool:
        if not self._is_finished:
            return False
        if not self._failed or subject[0] == "infra":
            return True
        if subject[0] != "finding":
            return self._is_whole and bool(self._kinds)
        return self._is_whole and not self._stopped_early and finding is not None and finding.kind in self._kinds


def time_of(seen: Seen, commits: Sequence[Commit]) -> datetime:
    return seen.job.ended_at or commits[seen.position].committed_at
