"""The things that the sandbox holds. Unlike the bot's own types they change in place, as they do on GitHub."""

from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

Json = dict[str, Any]
Result = Literal["success", "failure", "cancelled", "skipped", "running", "queued", "timed_out", "neutral"]


class ApiError(Exception):
    """What GitHub would not do: an error response over HTTP, an exception from a verb."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None, **details: Any) -> None:
        super().__init__(message)
        self.status, self.message, self.headers, self.details = status, message, headers or {}, details


def invalid(resource: str, message: str, code: str = "custom", **details: str) -> ApiError:
    refusal = ApiError(422, "Validation Failed", errors=[{"resource": resource, "code": code, "message": message}])
    refusal.details["errors"][0].update(details)
    refusal.args = (message,)
    return refusal


@dataclass(eq=False)
class App:
    id: int
    slug: str
    owner: "User"
    permissions: dict[str, str] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id:014}"


@dataclass(eq=False)
class User:
    id: int
    login: str
    api_url: str
    type: str = "User"
    app: App | None = None

    @property
    def email(self) -> str:
        return f"{self.id}+{self.login}@users.noreply.github.com"


@dataclass(eq=False)
class Installation:
    id: int
    account: User
    permissions: dict[str, str]
    created_at: int
    repository_ids: list[int] = field(default_factory=list)
    suspended_at: int | None = None


@dataclass(eq=False)
class AccessToken:
    user: User
    expires_at: float
    installation: Installation | None = None
    permissions: dict[str, str] | None = None
    known_at: float = 0  # when GitHub's replicas have heard of it


@dataclass(eq=False)
class Team:
    id: int
    slug: str
    members: dict[str, str]
    parent: "Team | None" = None


@dataclass(eq=False)
class Label:
    id: int
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False)
class Reaction:
    id: int
    user: User
    content: str
    created_at: int


@dataclass(eq=False)
class Event:
    id: int
    name: str
    actor: User
    created_at: int
    commit: str | None = None
    details: Json = field(default_factory=dict)
    # The old and the new base branch, which only GraphQL shows.
    bases: tuple[str, str] | None = None


@dataclass(eq=False)
class Comment:
    id: int
    issue: "Issue" = field(repr=False)
    user: User
    body: str
    created_at: int
    updated_at: int
    edited_at: int | None = None
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False)
class Review:
    id: int
    user: User
    state: str
    body: str
    commit: str
    submitted_at: int
    edited_at: int | None = None
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False)
class ReviewComment:
    id: int
    review: Review
    body: str
    path: str
    hunk: str
    line: int
    start_line: int | None


@dataclass(eq=False, kw_only=True)
class Issue:
    id: int
    number: int
    user: User
    title: str
    body: str | None
    created_at: int
    updated_at: int
    state: str = "open"
    state_reason: str | None = None
    closed_at: int | None = None
    closed_by: User | None = None
    locked: bool = False
    duplicate_of: "tuple[int, Issue] | None" = None  # with the id of its repository
    labels: list[Label] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    pull_id: int
    head_repo_id: int
    branch: str
    head: str
    base: str
    # The base's tip when the pull request was last pushed to, which is not its merge base.
    base_sha: str
    draft: bool = False
    merged_at: int | None = None
    merged_by: User | None = None
    merge_commit: str | None = None
    # The head and base tip of the last test merge, and its commit if there was no conflict.
    test_merge: tuple[str, str, str | None] | None = None
    reviews: list[Review] = field(default_factory=list)
    review_comments: list[ReviewComment] = field(default_factory=list)
    stack: "Stack | None" = None


@dataclass(eq=False)
class Stack:
    id: int
    number: int
    base: str
    created_at: int
    pulls: list[Pull] = field(repr=False)


class MergeOptions(Struct, frozen=True):
    """The body of either merge endpoint."""

    sha: str | None = None
    commit_title: str | None = None
    commit_message: str | None = None
    merge_method: Literal["merge", "squash", "rebase"] | None = None
    merge_action: Literal["default", "direct_merge", "merge_queue"] = "default"
    bypass_rules: bool = False


@dataclass(eq=False)
class BackgroundMerge:
    pull: Pull
    user: User
    options: MergeOptions
    head: str
    updated_at: int
    status: Literal["pending", "merged", "enqueued", "failed"] = "pending"
    message: str = ""
    sha: str | None = None


@dataclass(eq=False)
class QueueEntry:
    id: int
    pull: Pull
    enqueuer: User
    enqueued_at: int
    base_sha: str
    sha: str
    ref: str


@dataclass(eq=False)
class RefActivity:
    id: int
    ref: str
    before: str
    after: str
    kind: str
    actor: User
    time: int


@dataclass(eq=False)
class Status:
    id: int
    context: str
    state: str
    description: str | None
    target_url: str | None
    creator: User
    created_at: int


@dataclass(eq=False)
class Suite:
    id: int
    app: App
    sha: str
    branch: str | None
    created_at: int
    checks: "list[CheckRun]" = field(default_factory=list, repr=False)
    run: "Run | None" = field(default=None, repr=False)

    @property
    def updated_at(self) -> int:
        if self.run:
            return self.run.latest.updated_at
        return max([self.created_at, *(check.completed_at or check.started_at for check in self.checks)])


@dataclass(eq=False, kw_only=True)
class CheckRun:
    id: int
    suite: Suite
    name: str
    started_at: int
    status: str = "queued"
    conclusion: str | None = None
    completed_at: int | None = None
    details_url: str | None = None
    external_id: str = ""
    output: Json = field(default_factory=dict)
    annotations: list[Json] = field(default_factory=list)


class StepSpec(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    result: Result | None = None
    log: str | None = None


class JobSpec(Struct, frozen=True, forbid_unknown_fields=True):
    """A job as a scenario writes it."""

    name: str
    result: Result | None = None
    log: str | None = None
    annotation: str | None = None
    times: int | None = None
    steps: tuple[StepSpec, ...] = ()
    needs: tuple[str, ...] = ()
    # A whole log, to be served byte for byte.
    raw_log: bytes | None = None


@dataclass(eq=False, kw_only=True)
class Job(CheckRun):
    """An Actions job, which is also a check run with the same id."""

    attempt: "Attempt" = field(repr=False)
    spec: JobSpec
    created_at: int
    has_runner: bool = False
    steps: list[StepSpec] = field(default_factory=list)


@dataclass(eq=False)
class Workflow:
    id: int
    name: str
    path: str
    created_at: int
    state: str = "active"
    runs: int = 0
    required: bool = False  # by a ruleset, from another repository


@dataclass(eq=False)
class Attempt:
    run: "Run" = field(repr=False)
    number: int
    actor: User
    started_at: int
    updated_at: int
    status: str = "queued"
    conclusion: str | None = None
    jobs: list[Job] = field(default_factory=list)
    # The names of the jobs that ran again, as opposed to those carried over.
    repeated: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Artifact:
    id: int
    run: "Run" = field(repr=False)
    name: str
    data: bytes = field(repr=False)
    created_at: int


@dataclass(eq=False, kw_only=True)
class Run:
    id: int
    workflow: Workflow
    number: int
    event: str
    sha: str
    branch: str
    head_repo_id: int
    suite: Suite
    created_at: int
    pull: Pull | None
    # Of the pull request or the commit, when the run was created.
    title: str
    # What the checkout step says that it checked out.
    checkout: str
    expired: bool = False
    attempts: list[Attempt] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    # What filtered lists show of it while they are stale.
    indexed: Attempt | None = None

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def jobs(self) -> list[Job]:
        return self.latest.jobs


class StackedCommit(Struct, frozen=True, forbid_unknown_fields=True):
    pr: int
    title: str | None = None
    body: str = ""
    files: dict[str, str | None] | None = None


class Rules(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What a branch is held to, by classic protection or by a ruleset."""

    branch: str = "main"
    checks: tuple[str, ...] = ()
    strict: bool = False
    # None lets commits be pushed directly; 0 asks for a pull request but no approval.
    approvals: int | None = None
    dismiss_stale: bool = False
    linear: bool = False
    queue: bool = False
    # No force-push and no deletion, which classic protection always means.
    keep_history: bool = False
    # Logins of Apps, each with its mode: always, pull_request or exempt.
    bypass: dict[str, Literal["always", "pull_request", "exempt"]] = {}
