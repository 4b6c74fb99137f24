"""What Checkup remembers about a pull request between refreshes: a few shared fields, and each feature's state.

A step of a refresh assigns to the fields, and `PullContext.save` stores the record if it has changed.
"""

from datetime import datetime

from msgspec import Struct, field

from bot.cc.model import CcState
from bot.diagnosis.model import DiagnosisState
from bot.merge.model import MergeState
from bot.rerun.model import RerunState


class CommentState(Struct):
    read_version: str = ""  # the count and time at which the comments were last read whole
    summary_id: int | None = None
    summary_digest: str = ""
    report_digest: str = ""  # of what the summary reports, apart from which jobs are pending
    shows_merge: bool = False  # the summary says that a merge is waiting
    written_at: datetime | None = None  # of the summary's last write, which moves the pull request's `updated_at`
    check_is_outdated: bool = False  # only in its words: the limit on writes kept them from following the summary's


class PullRecord(Struct):
    number: int
    head: str
    base: str
    head_since: datetime  # by then, on GitHub's clock, the head and the base were in place
    updated_at: datetime
    is_open: bool = True
    labels: frozenset[str] = frozenset()
    # A pull request from before the installation is not tracked until its next push, run or command.
    tracked: bool = False
    unsettled: bool = False  # something is still expected to happen
    refreshed_at: datetime | None = None
    active_at: datetime | None = None
    comments: CommentState = field(default_factory=CommentState)
    diagnosis: DiagnosisState = field(default_factory=DiagnosisState)
    merge: MergeState = field(default_factory=MergeState)
    rerun: RerunState = field(default_factory=RerunState)
    cc: CcState = field(default_factory=CcState)
