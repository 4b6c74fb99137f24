"""GitHub Actions: the jobs of every attempt, with their logs, annotations, steps and test reports."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing

from msgspec import structs

from bot.concurrency import together
from bot.config.schema import LogRule
from bot.diagnosis import completeness
from bot.diagnosis.sources.artifacts import read_reports
from bot.diagnosis.sources.checks import check_job
from bot.diagnosis.sources.log_spotter import LogSpotter
from bot.diagnosis.sources.source import ResultSource, TestedCommit
from bot.findings import LogReader, read_annotations
from bot.github import actions, checks
from bot.github.actions import ListedJob, ListedRun, outcome_of
from bot.github.client import Client
from bot.github.errors import Refused, Unavailable
from bot.model.findings import Annotation, Reading
from bot.model.jobs import Evidence, Job, Outcome

_LARGEST_PASSING_LOG = 100 << 20  # bytes; reading more would hold up the comment
# Reading a log full of failures takes tens of megabytes, which would add up over several threads.
_READING = ThreadPoolExecutor(1, "logs")


class Actions(ResultSource):
    name = "actions"
    gives_evidence = True

    def __init__(self, api: Client, rules: Sequence[LogRule] = ()) -> None:
        super().__init__(api, rules)
        self._listed: dict[int, list[ListedJob]] = {}
        self._listing: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def jobs(self, commit: TestedCommit) -> list[Job]:
        listing = await commit.checks
        jobs = [_in_run(check_job(check), run) for run, check in listing.in_runs if run.run_attempt == 1]
        listed = [*listing.others, *(check for _, check in listing.in_runs)]
        annotations = {check.id: check.output.annotations_count for check in listed}
        return jobs + [job for run, items in listing.repeated for job in _attempt_jobs(run, items, annotations)]

    async def evidence(self, job: Job) -> Evidence:
        spotter = LogSpotter()
        if job.outcome == "failed":
            (annotations, log), listed = await together(self._annotations_and_log(job, spotter), self._jobs_of_run(job))
            noted = await asyncio.to_thread(read_annotations, annotations)
        else:
            annotations = await self._annotations(job)
            noted = await asyncio.to_thread(read_annotations, annotations)
            if cancelled := completeness.cancellation_evidence(annotations, noted):
                return cancelled
            log, listed = await together(self._log(job, spotter), self._jobs_of_run(job))
        steps = next((item.steps for item in listed if item.id == job.execution), None)
        if log and steps is None:
            raise Unavailable(f"GitHub does not list the steps of job {job.execution} yet")
        wants_reports = completeness.needs_reports(log, noted)
        reports = await read_reports(self.api, job, listed, spotter.artifacts) if wants_reports else []
        return completeness.log_evidence(job, log, [noted, *reports], steps or ())

    def revision(self, job: Job) -> object:
        """A job that its run left without a conclusion may yet get one."""
        return None if job.conclusion else "no conclusion"

    async def passing_log(self, job: Job) -> Reading:
        return await self._log(job, LogSpotter(), passing=True) or completeness.NO_LOG

    async def skipped_steps(self, job: Job) -> dict[int, frozenset[str]]:
        try:
            listed = await self._jobs_of_run(job)
        except Refused as refusal:
            if refusal.is_gone:
                return {}
            raise
        return {one.id: frozenset(step.name for step in one.steps if step.conclusion == "skipped") for one in listed}

    async def _annotations_and_log(self, job: Job, spotter: LogSpotter) -> tuple[list[Annotation], Reading | None]:
        """The runner makes an annotation of a step's exit code. If that is the only one, it is not worth a request."""
        if job.annotations != 1:
            return await together(self._annotations(job), self._log(job, spotter))
        log = await self._log(job, spotter)
        return [] if log and spotter.has_exit_code else await self._annotations(job), log

    async def _annotations(self, job: Job) -> list[Annotation]:
        if not job.annotations:
            return []
        try:
            return await checks.read_annotations(self.api, job.execution)
        except Refused as refusal:
            if refusal.is_gone:
                return []
            raise

    async def _log(self, job: Job, spotter: LogSpotter, passing: bool = False) -> Reading | None:
        async with self.api.transport.log_slots, AsyncExitStack() as held:
            reader = await asyncio.wrap_future(_READING.submit(LogReader, self.rules, passing))
            size, has_turn = 0, False
            try:
                async with aclosing(actions.job_log(self.api, job.execution)) as chunks:
                    async for chunk in chunks:
                        size += len(chunk)
                        if passing and size > _LARGEST_PASSING_LOG:
                            return Reading(gap="its log is too long to read")
                        spotter.feed(chunk)
                        await asyncio.wrap_future(_READING.submit(reader.feed, chunk))
                        if reader.holds_many and not has_turn:
                            await held.enter_async_context(self.api.transport.large_log_slots)
                            has_turn = True
            except Refused as refusal:
                if refusal.is_gone:
                    return None
                raise
            return await asyncio.wrap_future(_READING.submit(reader.finish))

    async def _jobs_of_run(self, job: Job) -> list[ListedJob]:
        async with self._listing[job.run_id]:
            if job.run_id not in self._listed:
                self._listed[job.run_id] = await actions.jobs_of_run(self.api, job.run_id)
            return self._listed[job.run_id]


def _outcome(job: Job, run: ListedRun) -> Outcome:
    """GitHub may leave a job in progress for ever, though it has a conclusion or its run has ended."""
    if job.conclusion:
        return outcome_of("completed", job.conclusion)
    if job.attempt < run.run_attempt:
        return "cancelled"
    is_of_a_later_attempt = job.attempt > run.run_attempt or (job.started_at and job.started_at > run.updated_at)
    if is_of_a_later_attempt or outcome_of(run.status, run.conclusion) in ("pending", "awaiting_approval"):
        return job.outcome
    return "passed" if run.conclusion == "success" else "cancelled"


def _in_run(job: Job, run: ListedRun) -> Job:
    outcome = _outcome(job, run)
    return structs.replace(
        job,
        source=Actions.name,
        outcome=outcome,
        ended_at=job.ended_at or (None if outcome == "pending" else run.updated_at),
        workflow=run.workflow,
        origin=run.file,
        event=run.event,
        run_id=run.id,
    )


def _attempt_jobs(run: ListedRun, listed: list[ListedJob], annotations: dict[int, int]) -> list[Job]:
    """Jobs that a re-run left alone are listed again, with new ids and their old times. They become copies."""
    jobs = []
    executions: dict[object, list[int]] = {}
    copies: dict[object, int] = {}
    for item in sorted(listed, key=lambda item: (item.run_attempt, item.id)):
        likeness = (item.name, item.started_at, item.completed_at, item.conclusion)
        # Jobs that share a name and their times are matched in order.
        position = copies[likeness, item.run_attempt] = copies.get((likeness, item.run_attempt), -1) + 1
        earlier = executions.setdefault(likeness, [])
        is_copy = position < len(earlier) and item.started_at is not None and item.started_at < item.created_at
        if not is_copy:
            earlier.append(item.id)
        execution = earlier[position] if is_copy else item.id
        job = Job(
            source=Actions.name,
            id=item.id,
            name=item.name,
            outcome=outcome_of(item.status, item.conclusion),
            url=item.html_url or "",
            conclusion=item.conclusion,
            attempt=item.run_attempt,
            copy_of=execution if is_copy else None,
            started_at=item.started_at,
            ended_at=item.completed_at,
            annotations=annotations.get(execution, 1),
        )
        jobs.append(_in_run(job, run))
    return jobs
