"""CI results on one commit."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from bot.model.findings import Finding, Reading

CHECK_NAME = "Checkup"
CODE_SCANNING = "dynamic/github-code-scanning/codeql"  # the path of CodeQL's default setup, which has no file

Outcome = Literal["passed", "skipped", "failed", "cancelled", "pending", "awaiting_approval"]
Ability = Literal["workflow", "attempts", "log", "rerun"]

# The source of a job that Checkup makes from a workflow run, when none of the run's jobs shows its outcome.
WHOLE_RUN = "run"
# By the name of a source. The jobs of any other have only a name and an outcome, and perhaps evidence.
_ABILITIES: dict[str, frozenset[Ability]] = {
    "actions": frozenset({"workflow", "attempts", "log", "rerun"}),
    WHOLE_RUN: frozenset({"rerun"}),
}


class Run(Struct, frozen=True):
    id: int
    workflow: str
    path: str
    event: str
    attempt: int
    outcome: Outcome
    conclusion: str | None
    url: str
    created_at: datetime
    started_at: datetime  # of the newest attempt
    updated_at: datetime | None = None
    branch: str | None = None
    repository_id: int | None = None  # of the head
    owner: str | None = None  # of that repository
    title: str | None = None  # of its pull request or commit at the time, unless the workflow names its runs
    open_pulls: tuple[int, ...] = ()  # from its branch, whichever started it; none for a fork

    @property
    def ended(self) -> bool:
        return self.outcome != "pending"


class JobStep(Struct, frozen=True):
    name: str
    conclusion: str | None


class Evidence(Struct, frozen=True):
    """What was read about a job that did not pass."""

    reading: Reading = Reading()
    has_log: bool = False
    timed_out: bool = False
    skipped_steps: tuple[str, ...] = ()  # after the step that failed
    cancelled_by_matrix: bool = False
    failed_steps: tuple[str, ...] = ()
    reader: str = ""  # the version of the rules that read it

    def with_findings(self, findings: Iterable[Finding]) -> "Evidence":
        return structs.replace(self, reading=structs.replace(self.reading, findings=tuple(findings)))


class Job(Struct, frozen=True, omit_defaults=True):
    source: str  # for telling jobs apart; what a job has or can do is asked of the properties below
    id: int
    name: str
    outcome: Outcome
    url: str = ""
    conclusion: str | None = None  # in GitHub's word
    workflow: str = ""
    origin: str = ""  # the workflow's path, or the App's slug
    event: str = ""
    run_id: int = 0
    attempt: int = 1
    # A re-run copies the jobs that it leaves alone, under new ids.
    copy_of: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    annotations: int = 0
    output: str = ""  # of another App's failed check or status
    evidence: Evidence | None = None
    family: str = ""  # its name without the shard, if its workflow shows which value that is

    @property
    def key(self) -> str:
        return f"{self.source}:{self.id}"

    @property
    def has_workflow(self) -> bool:
        """Whether the workflow file at `origin` defines it, with its steps, needs and matrix."""
        return "workflow" in _ABILITIES.get(self.source, ())

    @property
    def has_attempts(self) -> bool:
        """Whether `run_id` and `attempt` tell a re-run of the same code from a new run."""
        return "attempts" in _ABILITIES.get(self.source, ())

    @property
    def writes_log(self) -> bool:
        """Whether there is a log to read, also when it passes."""
        return "log" in _ABILITIES.get(self.source, ())

    @property
    def has_rerun(self) -> bool:
        """Whether Checkup has a way to start it again."""
        return "rerun" in _ABILITIES.get(self.source, ())

    @property
    def is_whole_run(self) -> bool:
        return self.source == WHOLE_RUN

    @property
    def execution(self) -> int:
        """The id under which this job really ran."""
        return self.copy_of or self.id

    @property
    def full_name(self) -> str:
        return f"{self.workflow} / {self.name}" if self.has_workflow else self.name

    @property
    def names(self) -> tuple[str, ...]:
        """What people may call it in a command."""
        return self.full_name, self.name, self.workflow

    def was_red_before(self, moment: datetime) -> bool:
        """GitHub's times are whole seconds, so the same second is not before."""
        return self.red and self.ended_at is not None and self.ended_at < moment

    @property
    def failed(self) -> bool:
        """GitHub calls a job that ran past its time limit cancelled."""
        return self.outcome == "failed" or (self.evidence is not None and self.evidence.timed_out)

    @property
    def red(self) -> bool:
        return self.outcome in ("failed", "cancelled")

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.evidence.reading.findings if self.evidence else ()

    @property
    def fully_read(self) -> bool:
        """Whether the findings are known to be all that went wrong."""
        return bool(self.evidence and self.findings and not self.evidence.reading.gap and not self.evidence.timed_out)

    @property
    def machinery_failed(self) -> bool:
        return self.failed and bool(self.findings) and all(finding.kind == "infra" for finding in self.findings)


class ResultEvent(Struct, frozen=True, order=True, array_like=True):
    """A webhook's word that a job or a run is under way, or has ended."""

    kind: Literal["job", "run"]
    id: int
    conclusion: str = ""  # in GitHub's word
    attempt: int = 1  # of a run; a job gets a new id with each


class OwnCheck(Struct, frozen=True):
    """Checkup's check run, as it stands or as it should."""

    state: Literal["success", "failure", "pending"]
    title: str
    summary: str
    text: str
    id: int | None = None


class Results(Struct, frozen=True):
    """Every run and every attempt's jobs on a commit, superseded ones too."""

    runs: tuple[Run, ...] = ()
    jobs: tuple[Job, ...] = ()
    own_check: OwnCheck | None = None
