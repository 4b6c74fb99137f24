"""Bringing a diagnosis up to date from webhooks alone, where they only shorten its list of pending jobs."""

from collections import Counter
from collections.abc import Collection

from msgspec import structs

from bot.model.diagnosis import Diagnosis, Wait
from bot.model.jobs import Job, ProgressEvent


def with_progress(diagnosis: Diagnosis, events: Collection[ProgressEvent]) -> Diagnosis | None:
    """None if they may mean more, so that GitHub must be read. A job is always left to wait for."""
    ids = {event.id for event in events if event.kind == "job" and event.is_done}
    done = [item for item in diagnosis.having("pending") if item.job.id in ids and not item.job.is_whole_run]
    keys = {item.job.key for item in done}
    waits = Counter(diagnosis.waits) - Counter(Wait("job", item.job.full_name) for item in done if item.awaited)
    after = structs.replace(
        diagnosis,
        verdicts=tuple(item for item in diagnosis.verdicts if item.job.key not in keys),
        passed=(*diagnosis.passed, *(_passed(item.job) for item in done)),
        waits=tuple(waits.elements()),
    )
    # A red summary job is put down to a job that runs again, and needs another explanation once that has passed.
    summed_up = {item.job.run_id for item in diagnosis.having("summary")}
    if any(item.job.run_id in summed_up for item in done) or not any(wait.kind == "job" for wait in after.waits):
        return None
    return after if set(events) <= _shown_events(after) else None


def _passed(job: Job) -> Job:
    return structs.replace(job, outcome="passed", conclusion="success")


def _shown_events(diagnosis: Diagnosis) -> set[ProgressEvent]:
    """The events that would tell nothing new."""
    jobs = [job for job in diagnosis.jobs if not job.is_whole_run]
    open_workflows = {wait.subject for wait in diagnosis.waits if wait.kind == "run"}
    open_runs = {job.run_id for job in jobs if job.outcome == "pending" or job.workflow in open_workflows}
    # An Actions job starts once, so word of that after its end is merely late. Another App may restart a check.
    started = (job for job in jobs if job.outcome == "pending" or job.has_attempts)
    return {
        *(ProgressEvent("job", job.id, False) for job in started),
        *(ProgressEvent("job", job.id, True) for job in jobs if job.outcome == "passed"),
        *(ProgressEvent("run", job.run_id, job.run_id not in open_runs) for job in jobs),
    }
