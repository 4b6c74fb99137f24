"""The tables. A column that no query filters on lives in a JSON document beside the ones that do."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """Seconds since the epoch, which both databases compare alike."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return value.timestamp() if value else None

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


metadata = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")


def _repo_id() -> Column[int]:
    return Column("repo_id", BigInteger, primary_key=True, autoincrement=False)


# Acknowledged webhooks that are not yet routed: a row for each group commit.
inbox = Table(
    "inbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("hints", LargeBinary, nullable=False),
)

subjects = Table(
    "subjects",
    metadata,
    _repo_id(),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("generation", Integer, nullable=False),  # raised when a task finishes
    Column("priority", Integer, nullable=False),
    Column("due_at", Moment, index=True),
    Column("alarm_at", Moment, index=True),
    Column("started_at", Moment, index=True),
    Column("owner", Text),  # the replica that started it
    Column("task_priority", Integer),  # names the queue of the task that has started
    Column("finished_at", Moment),
    Column("awaited", Integer, nullable=False),
    Column("heard", Integer),  # passing jobs since the last start; null if there was no such news
    Column("events", LargeBinary),  # of jobs and runs since the last start; null if there was other news too
    Column("read_at", Moment),  # by then a task must read GitHub, even if `events` are all the news
    Column("progress_at", Moment),  # before which mere progress causes no refresh
    Column("tries", Integer, nullable=False),  # in a row that did not finish the work
    Column("error", Text),
    Column("delivery", Text),  # the webhook that last asked for it
)

replicas = Table(
    "replicas",
    metadata,
    Column("name", Text, primary_key=True),
    Column("executor_id", Text),  # its name in DBOS
    Column("seen_at", Double, nullable=False),  # on the database's clock
)

installations = Table(
    "installations",
    metadata,
    Column("installation_id", BigInteger, primary_key=True, autoincrement=False),
    Column("record", LargeBinary, nullable=False),
)

github_writes = Table(
    "github_writes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("installation_id", BigInteger, nullable=False),
    Column("sent_at", Moment, nullable=False),
    Index("ix_github_writes_time", "installation_id", "sent_at"),
)

repos = Table(
    "repos",
    metadata,
    _repo_id(),
    Column("installation_id", BigInteger, nullable=False, index=True),
    Column("full_name", Text, nullable=False, index=True),  # in lower case
    Column("record", LargeBinary, nullable=False),
)

pulls = Table(
    "pulls",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("head", Text, nullable=False, index=True),
    Column("is_open", Boolean, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("record", LargeBinary, nullable=False),
    Index("ix_pulls_open", "repo_id", "is_open"),
)

# The newest diagnosis of each pull request.
diagnoses = Table(
    "diagnoses",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("stored_at", Moment, nullable=False),
    Column("diagnosis", LargeBinary, nullable=False),
    Column("artifacts", LargeBinary),  # of its failed runs, for its page
    Column("published", LargeBinary),  # the comment and the check run, while jobs are awaited
    Column("page_notes", LargeBinary),  # what its page shows beside the diagnosis
)

# The pull requests on which each flaky test has failed, on any head.
flaky_hits = Table(
    "flaky_hits",
    metadata,
    _repo_id(),
    Column("test", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("hit_at", Moment, nullable=False),
    Column("hit", LargeBinary, nullable=False),
    Index("ix_flaky_hits_time", "repo_id", "hit_at"),
)

# The first-parent commits of base branches.
commits = Table(
    "commits",
    metadata,
    _repo_id(),
    Column("sha", Text, primary_key=True),
    Column("parent", Text),
    Column("committed_at", Moment, nullable=False),
    Column("message", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("digest", Text),  # of its results; null until they are read
    Column("settled", Boolean, nullable=False),  # nothing was running when they were
    Column("read_at", Moment),
)

trunk_jobs = Table(
    "trunk_jobs",
    metadata,
    _repo_id(),
    Column("sha", Text, primary_key=True),
    Column("family", Text, primary_key=True),
    Column("red", Boolean, nullable=False),
    Column("jobs", LargeBinary, nullable=False),
    Index("ix_trunk_jobs_red", "repo_id", "red", "sha", "family"),
)

# The breaks of base branches, present and past.
breaks = Table(
    "breaks",
    metadata,
    _repo_id(),
    Column("branch", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("pull", Integer, nullable=False),  # that was accused, or 0
    Column("ended_at", Moment),
    Column("record", LargeBinary, nullable=False),
)

# The pull requests that each break has hit.
break_hits = Table(
    "break_hits",
    metadata,
    _repo_id(),
    Column("break_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("hit_at", Moment, nullable=False),
)

# Merged pull requests, with the results on their last heads.
landed_pulls = Table(
    "landed_pulls",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("branch", Text, nullable=False),
    Column("commit", Text, nullable=False),
    Column("merged_at", Moment, nullable=False),
    Column("record", LargeBinary, nullable=False),
    Index("ix_landed_pulls_time", "repo_id", "branch", "merged_at"),
)

# Jobs that failed and then passed on one commit of a base branch, a merge queue or a merged pull request.
retried_jobs = Table(
    "retried_jobs",
    metadata,
    _repo_id(),
    Column("job", Text, primary_key=True),
    Column("failed_at", Moment, nullable=False),
    Column("finding_keys", Text, nullable=False),  # with spaces between
    Column("record", LargeBinary, nullable=False),
    Index("ix_retried_jobs_time", "repo_id", "failed_at"),
)

# The findings of pull requests whose verdict can change with news of that finding.
pull_findings = Table(
    "pull_findings",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("signature", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("failed_at", Moment, nullable=False),
    Index("ix_pull_findings_key", "repo_id", "key"),
)

# Open issues whose title or label means something to Checkup.
issues = Table(
    "issues",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("issue", LargeBinary, nullable=False),
)

# What cannot change on GitHub, such as a log's findings. Losing a row costs only the requests to read it again.
facts = Table(
    "facts",
    metadata,
    _repo_id(),
    Column("key", Text, primary_key=True),
    Column("stored_at", Moment, nullable=False, index=True),
    Column("value", LargeBinary, nullable=False),
)

# Findings that many jobs share. Facts, `trunk_jobs` and `retried_jobs` refer to them.
finding_batches = Table(
    "finding_batches",
    metadata,
    _repo_id(),
    Column("digest", Text, primary_key=True),
    Column("used_at", Moment, nullable=False),  # when the last row that refers to it was written
    Column("findings", LargeBinary, nullable=False),
    Index("ix_finding_batches_time", "repo_id", "used_at"),
)

# Small pieces of a repository's state, such as how far its issues have been read.
notes = Table(
    "notes",
    metadata,
    _repo_id(),
    Column("key", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

# Each command from the moment that it is first read, so that it runs once.
orders = Table(
    "orders",
    metadata,
    _repo_id(),
    Column("number", Integer, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("given_at", Moment, nullable=False, index=True),
    Column("done", Boolean, nullable=False),
    Column("order", LargeBinary, nullable=False),
)

# Requests to merge. One that has ended is its own audit record.
merges = Table(
    "merges",
    metadata,
    _repo_id(),
    Column("key", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("requested_at", Moment, nullable=False),
    Column("is_open", Boolean, nullable=False),  # until its last reply is posted
    Column("request", LargeBinary, nullable=False),
    Index("ix_merges_open", "repo_id", "is_open", "requested_at"),
)

leases = Table(
    "leases",
    metadata,
    _repo_id(),
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
)

# Who is signed in to the pages. The person's token is only in their cookie.
sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_id", BigInteger, nullable=False),
    Column("expires_at", Moment, nullable=False),
)
