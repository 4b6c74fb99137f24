"""What a diagnosis concludes."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from bot.model.findings import Finding
from bot.model.github import Issue
from bot.model.jobs import Job
from bot.model.tools import Untested
from bot.model.versions import VersionChange, VersionChanges

Verdict = Literal[
    "new",
    "unclassified",
    "cancelled",
    "infra",
    "awaiting_approval",
    "pending",
    "broken_trunk",
    "flaky",
    "unstable",
    "excused",
    "summary",
]
State = Literal["success", "failure", "pending"]
ObstacleKind = Literal["required_check_skipped", "untracked_skip", "unreadable_skip_list"]
WaitKind = Literal[
    "job",
    "approval",
    "run",
    "retry",
    "no_jobs",
    "conflict",
    "required_check",
    "workflow",
    "mergeable",
    "other_base",  # the subject is the branch that the runs tested, if it is known
    "draft",
    "switched_off",
    "skip_ci",  # the subject is the marker in the head commit's message
    "baseline",
    "outside_check",
]

# Why a failure is new or unclassified.
Reason = Literal[
    "passes_on_baseline",
    "differs_from_baseline",
    "in_changed_file",
    "could_not_start",
    "workflow_untouched",  # it could not start, and is unrelated
    "no_baseline",
    "own_findings_incomplete",
    "baseline_findings_incomplete",
    "history_incomplete",
    "on_added_line",
    "doubt",  # its findings say which
    "unexplained_errors",
    "baseline_running",
    "fails_later",
]
DoubtKind = Literal[
    "other_values",
    "other_line",
    "unproven",
    "wrapper",
    "still_fails",
    "fixed_since",
    "merged_with_it",
    "other_pulls",
    "prose_only",
    "other_version",
]
# Why an excuse that a finding would have had does not hold.
Limit = Literal["added_line", "changed_file", "repeated", "many_jobs", "claims_fix"]
LineRanges = tuple[tuple[int, int], ...]  # first and last


class OwnPart(Struct, frozen=True):
    """What one pull request adds to those below it."""

    base: str
    files: tuple[str, ...]
    all_files_known: bool
    below: tuple[int, ...] = ()  # lowest first


class Change(Struct, frozen=True):
    """What is being diagnosed: a pull request's head, or a merge queue's commit."""

    number: int
    head: str
    branch: str  # the one that it will land on
    merge_base: str
    title: str = ""
    body: str = ""
    files: tuple[str, ...] = ()
    all_files_known: bool = True
    has_conflict: bool = False
    in_merge_queue: bool = False
    from_fork: bool = False
    stack: OwnPart | None = None  # in a stack, `files` has those of the ones below too: CI tests them all
    head_branch: str = ""
    added: dict[str, LineRanges] = {}  # by file; one whose diff GitHub does not show is missing
    messages: tuple[str, ...] = ()  # of its commits
    author: str = ""
    landed_as: str = ""  # the commit, once it is merged
    skips_ci: str = ""  # what in the head commit's message stops workflows

    @property
    def own(self) -> OwnPart:
        return self.stack or OwnPart(self.merge_base, self.files, self.all_files_known)


class Proof(Struct, frozen=True):
    kind: Literal[
        "baseline",
        "fails_later",
        "passed_on_retry",
        "comes_and_goes",
        "flaky_rule",
        "disabled",
        "known",
        "unstable",
        "config",
        "workflow",
    ]
    url: str
    subject: str = ""  # a commit, or an issue's number

    @property
    def is_of_branch(self) -> bool:
        return self.kind in ("baseline", "fails_later")


class Doubt(Struct, frozen=True, omit_defaults=True, gc=False):
    """Evidence that points away from the change, and is too weak to excuse it."""

    kind: DoubtKind
    url: str = ""
    commit: str = ""
    other: str = ""  # the message there
    pulls: tuple[int, ...] = ()  # that fail the same way
    version: VersionChange | None = None


class Judged(Struct, frozen=True, gc=False):
    finding: Finding
    proof: Proof | None = None
    doubt: Doubt | None = None
    limit: Limit | None = None

    @property
    def is_new(self) -> bool:
        return self.proof is None and self.doubt is None


class Baseline(Struct, frozen=True):
    """One family's finished jobs on the commit that a job is compared with."""

    sha: str
    jobs: tuple[Job, ...]
    pull: int = 0  # if they ran on the pull request that landed as this commit

    @property
    def failed(self) -> tuple[Job, ...]:
        return tuple(job for job in self.jobs if job.failed)


class StatedExcuse(Struct, frozen=True):
    """An `excuse` command that was accepted."""

    pattern: str
    reason: str
    by: str
    url: str  # of the command
    at: datetime
    head: str
    base: str


class BrokenSince(Struct, frozen=True):
    """The break of the base branch that a job shares."""

    break_id: str
    commit: str  # the first that failed
    title: str
    suspects: int  # 0 if it may be older, or no commit is to blame


class FindingTotals(Struct, frozen=True):
    """What a job's lists of findings came to before they were cut."""

    own: int
    on_baseline: int
    cause: str  # equal for jobs whose findings were judged alike


class JobVerdict(Struct, frozen=True):
    job: Job
    verdict: Verdict
    reason: Reason | None = None
    findings: tuple[Judged, ...] = ()
    proof: Proof | None = None  # of an unstable job
    baseline: Baseline | None = None
    newest: Baseline | None = None  # the base branch's newest result, if it is later than the baseline and failed
    since: BrokenSince | None = None
    fixed_by: str | None = None
    untested: tuple[Untested, ...] = ()  # what this failure kept from running
    unexplained: tuple[str, ...] = ()  # lines that name an error, and that only this run printed
    cancelled_by: str | None = None  # the key of the fail-fast leg
    awaited: bool = False
    retry_due: bool = False
    excuse: StatedExcuse | None = None
    versions: VersionChanges | None = None
    tests_nothing: bool = False  # a run that could not start, and would not have tested the change
    totals: FindingTotals | None = None  # only in a stored diagnosis that is abridged

    @property
    def blocks(self) -> bool:
        if self.retry_due or self.awaited or self.tests_nothing:
            return False
        return self.verdict in ("new", "unclassified", "cancelled", "infra") or bool(self.untested)


class Wait(Struct, frozen=True):
    kind: WaitKind
    subject: str = ""
    pull: int = 0  # for a merge, the one below in its stack
    until: datetime | None = None  # when it ends, whatever happens


class Obstacle(Struct, frozen=True):
    """Something other than a job's verdict that fails the check."""

    kind: ObstacleKind
    subject: str


class FailedTest(Struct, frozen=True):
    test: str
    result: Verdict | Literal["retried"]
    jobs: tuple[str, ...]
    job_count: int


class Overview(Struct, frozen=True):
    """What the page says about all the findings together."""

    answer: str
    tests: tuple[FailedTest, ...]
    test_count: int


class Diagnosis(Struct, frozen=True):
    change: Change
    verdicts: tuple[JobVerdict, ...] = ()
    passed: tuple[Job, ...] = ()  # or skipped
    waits: tuple[Wait, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    sevs: tuple[Issue, ...] = ()
    # Excused jobs that GitHub's own rules require, so that its merge button stays blocked.
    required_by_github: tuple[str, ...] = ()
    unreported: tuple[str, ...] = ()  # other Apps' usual checks, which are no longer waited for
    excused_waits: tuple[tuple[Wait, StatedExcuse], ...] = ()
    overview: Overview | None = None  # only in a stored diagnosis that is abridged

    @property
    def blocking(self) -> tuple[JobVerdict, ...]:
        return tuple(verdict for verdict in self.verdicts if verdict.blocks)

    @property
    def state(self) -> State:
        if self.blocking or self.obstacles:
            return "failure"
        return "pending" if self.waits else "success"

    @property
    def jobs(self) -> tuple[Job, ...]:
        return (*(verdict.job for verdict in self.verdicts), *self.passed)

    def having(self, *verdicts: Verdict) -> tuple[JobVerdict, ...]:
        return tuple(item for item in self.verdicts if item.verdict in verdicts)
