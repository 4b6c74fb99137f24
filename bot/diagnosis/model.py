"""What is stored about each pull request's last diagnosis."""

from msgspec import Struct

from bot.model.diagnosis import State, StatedExcuse
from bot.model.jobs import OwnCheck, ResultEvent


class Published(Struct, frozen=True):
    """What a diagnosis reads like on GitHub. Each is None if this pull request does not write it."""

    comment: str | None
    check: OwnCheck | None


class DiagnosisState(Struct):
    state: State | None = None
    base_tip: str | None = None  # when this head was first diagnosed
    excuses: tuple[StatedExcuse, ...] = ()
    # A change in one of these may change a verdict, so it causes a refresh.
    watched_families: frozenset[str] = frozenset()
    watched_commits: frozenset[str] = frozenset()
    watched_issues: frozenset[int] = frozenset()  # that its skipped tests cite, or that it fixes
    explained_runs: frozenset[int] = frozenset()  # known to have a failed job that Checkup will not retry
    run_events: frozenset[ResultEvent] = frozenset()  # whose webhooks would tell nothing new

    def forget_head(self) -> None:
        self.state = None
        self.base_tip = None
        self.excuses = ()
