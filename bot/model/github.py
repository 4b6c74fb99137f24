"""GitHub's objects, under GitHub's names, with only the fields that Checkup reads."""

from datetime import datetime

from msgspec import Struct, field


class User(Struct, frozen=True):
    login: str
    type: str = "User"

    @property
    def is_app(self) -> bool:
        return self.type == "Bot"


GHOST = User("ghost")


class Label(Struct, frozen=True):
    name: str


class Identified(Struct, frozen=True):
    id: int


class Repository(Struct, frozen=True):
    id: int
    full_name: str
    html_url: str
    default_branch: str
    private: bool


class Ref(Struct, frozen=True):
    ref: str
    sha: str
    repo: Identified | None = None  # None once a fork is deleted


class Authored(Struct, frozen=True, kw_only=True):
    html_url: str
    body: str | None = None
    user: User | None = None

    @property
    def author(self) -> User:
        return self.user or GHOST

    @property
    def text(self) -> str:
        return self.body or ""


class Topic(Authored, frozen=True, kw_only=True):
    """What issues and pull requests have in common."""

    number: int
    title: str
    state: str
    created_at: datetime
    updated_at: datetime
    labels: tuple[Label, ...] = ()
    comments: int = 0

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    def has_label(self, name: str) -> bool:
        return any(label.name.casefold() == name.casefold() for label in self.labels)


class Present(Struct, frozen=True):
    """An object of which only the presence matters."""


class Issue(Topic, frozen=True, kw_only=True):
    state_reason: str | None = None
    pull_request: Present | None = None


class Stack(Struct, frozen=True):
    """One of GitHub's own stacks."""

    base: Ref
    number: int = 0


class Pull(Topic, frozen=True, kw_only=True):
    node_id: str
    head: Ref
    base: Ref
    draft: bool = False
    mergeable: bool | None = None  # None while GitHub computes it, and in lists
    mergeable_state: str = "unknown"
    merged_at: datetime | None = None
    merged_by: User | None = None
    merge_commit_sha: str | None = None
    closed_at: datetime | None = None
    changed_files: int = 0
    stack: Stack | None = None
    landed_by_commit: bool = False  # Checkup's own reading, which then also fills in the time and the commit

    @property
    def from_fork(self) -> bool:
        return self.head.repo != self.base.repo


class Comment(Authored, frozen=True, kw_only=True):
    id: int
    created_at: datetime
    updated_at: datetime


class Review(Authored, frozen=True, kw_only=True):
    id: int
    node_id: str
    state: str
    commit_id: str | None = None
    submitted_at: datetime | None = None


class Rename(Struct, frozen=True):
    old: str = field(name="from")


class IssueEvent(Struct, frozen=True):
    id: int
    event: str
    created_at: datetime
    actor: User | None = None
    label: Label | None = None
    commit_id: str | None = None
    node_id: str = ""
    rename: Rename | None = None


class Commit(Struct, frozen=True):
    sha: str
    parent: str | None  # the first
    message: str
    committed_at: datetime
    author: str = ""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Ruleset(Struct, frozen=True):
    types: frozenset[str]  # of its rules
    checks: frozenset[str]


class BranchRules(Struct, frozen=True):
    """What GitHub itself demands of a merge into a branch."""

    tip: str
    protected: bool = False  # by classic protection
    classic_checks: frozenset[str] = frozenset()
    rulesets: dict[int, Ruleset] = {}

    @property
    def required_checks(self) -> frozenset[str]:
        return self.classic_checks.union(*(ruleset.checks for ruleset in self.rulesets.values()))

    @property
    def merge_queue(self) -> bool:
        return any("merge_queue" in ruleset.types for ruleset in self.rulesets.values())


class Identity(Struct, frozen=True):
    """Who Checkup is on GitHub."""

    login: str
    app_id: int | None = None

    @property
    def name(self) -> str:
        return self.login.removesuffix("[bot]")
