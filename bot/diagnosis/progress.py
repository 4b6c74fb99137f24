"""What webhooks about jobs and runs mean for the last diagnosis: nothing new, fewer pending jobs, or more than that."""

from collections import Counter
from collections.abc import Collection, Iterable

from msgspec import structs

from bot.model.diagnosis import Diagnosis, Wait
from bot.model.jobs import Job, ResultEvent, Run


def run_events(runs: Iterable[Run]) -> frozenset[ResultEvent]:
    """The events that led to these states. A run that awaits approval is completed, and may yet start."""
    return frozenset(
        ResultEvent("run", run.id, conclusion, run.attempt)
        for run in runs
        if run.outcome != "awaiting_approval"
        for conclusion in ("", run.conclusion or "")
    )


def unseen(events: Iterable[ResultEvent], diagnosis: Diagnosis, runs: Collection[ResultEvent]) -> set[ResultEvent]:
    """Without those that only repeat what the diagnosis rests on. GitHub tells of each result several times."""
    # Another App can restart a check run, or rewrite a failed one, under the same id.
    jobs = [job for job in diagnosis.jobs if job.has_attempts or job.outcome in ("pending", "passed")]
    started = (ResultEvent("job", job.id) for job in jobs if job.has_attempts or job.outcome == "pending")
    ended = (ResultEvent("job", job.id, job.conclusion) for job in jobs if job.conclusion and job.outcome != "pending")
    return set(events).difference(runs, started, ended)


def with_progress(diagnosis: Diagnosis, events: Collection[ResultEvent]) -> Diagnosis | None:
    """None unless the events are passes of pending jobs, or ends of their runs, and another job is still awaited."""
    done = [item for item in diagnosis.having("pending") if _pass_of(item.job) in events and not item.job.is_whole_run]
    keys = {item.job.key for item in done}
    waits = Counter(diagnosis.waits) - Counter(Wait("job", item.job.full_name) for item in done if item.awaited)
    after = structs.replace(
        diagnosis,
        verdicts=tuple(item for item in diagnosis.verdicts if item.job.key not in keys),
        passed=(*diagnosis.passed, *(structs.replace(one.job, outcome="passed", conclusion="success") for one in done)),
        waits=tuple(waits.elements()),
    )
    # A red summary job is put down to a job that runs again, and needs another explanation once that has passed.
    summed_up = {item.job.run_id for item in diagnosis.having("summary")}
    if any(item.job.run_id in summed_up for item in done) or not any(wait.kind == "job" for wait in after.waits):
        return None
    ends = set(events).difference(_pass_of(item.job) for item in done)
    finished = _finished_runs(after)
    are_expected = all(end.kind == "run" and end.conclusion and (end.id, end.attempt) in finished for end in ends)
    return after if are_expected else None


def _pass_of(job: Job) -> ResultEvent:
    return ResultEvent("job", job.id, "success")


def _finished_runs(diagnosis: Diagnosis) -> set[tuple[int, int]]:
    """The runs, with their attempts, of which nothing more is expected."""
    awaited = {wait.subject for wait in diagnosis.waits if wait.kind == "run"}
    unfinished = {job.run_id for job in diagnosis.jobs if job.outcome == "pending" or job.workflow in awaited}
    return {(job.run_id, job.attempt) for job in diagnosis.jobs if job.run_id not in unfinished}
