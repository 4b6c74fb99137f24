"""Gathering what is known about a branch's failures beside their history, and re-running jobs to learn more."""

from collections.abc import Sequence

from msgspec import Struct, structs

from bot.config.globs import matches_any
from bot.config.schema import Config
from bot.context import files
from bot.context.repo import Repo
from bot.diagnosis.flakiness import HISTORY
from bot.diagnosis.gather import issues, merged
from bot.diagnosis.gather.baselines import files_between
from bot.diagnosis.gather.evidence import EvidenceReader
from bot.diagnosis.packages import declares_dependencies
from bot.diagnosis.snapshot import Snapshot
from bot.diagnosis.stated import stated_proofs
from bot.diagnosis.store import retried
from bot.diagnosis.unstable import unstable_proof
from bot.diagnosis.versions import differences, named_by, own_packages
from bot.github import git
from bot.github.errors import Refused, RerunSuperseded
from bot.model.diagnosis import Change
from bot.model.findings import Finding
from bot.model.jobs import Job
from bot.model.versions import VersionChange
from bot.rerun import apply
from bot.rerun.base import read_workflow
from bot.rerun.base_plan import LONGEST_WAIT
from bot.rerun.plan import PlannedRerun
from bot.rerun.safety import hazard
from bot.trunk import bisect
from bot.trunk.bisect import Probe
from bot.trunk.breaks import Clues, Incident, cause_of, is_confirmed
from bot.trunk.failures import time_of
from bot.trunk.history import History

_MOST_COMPARED = 5  # jobs whose logs are compared for versions, for each first failing commit
_MOST_RERUNS = 3  # families that are re-run, for each first failing commit


class _Try(Struct, frozen=True):
    attempt: int  # of the run, before the re-run
    refused: bool = False


class ClueReader:
    def __init__(self, repo: Repo, branch: str, history: History, config: Config, default_tip: str) -> None:
        self._repo, self._branch, self._history, self._config = repo, branch, history, config
        self._default_tip = default_tip
        self._evidence = EvidenceReader(repo, config.log_rules)
        self._compared: dict[int, set[str]] = {}
        self._rerun: dict[int, dict[str, bool]] = {}  # by first failing commit and family: whether it is awaited
        self._busy: set[str] = set()  # workflows in which this task has started a re-run

    async def read(self, found: Sequence[Incident]) -> list[Clues]:
        """In order. A failure that has ended needs no request."""
        repo, tip = self._repo, self._history.commits[-1].sha
        jobs = {one.first.sightings[-1].job.key: one.first.sightings[-1].job for one in found if one.is_open}
        snapshot = Snapshot(
            Change(0, tip, self._branch, tip),
            self._config,
            workflows=await files.workflows_at(repo, self._default_tip),
            excusing_issues=await issues.excusing_issues(repo, list(jobs.values()), thorough=False),
        )
        keys = {key for one in found for key in one.first.keys}
        elsewhere = await retried.with_findings(repo.database, repo.id, keys, repo.now - HISTORY, repo.now)
        flaky = {finding.key for one in elsewhere for finding in one.job.findings}
        stated = _Stated(snapshot)
        clues = [Clues(stated.covers(one), one.first.keys <= flaky) for one in found]
        clues = [await self._with_commit(one, known) for one, known in zip(found, clues, strict=True)]
        awaited = {one.suspects for one, known in zip(found, clues, strict=True) if await self._probe(one, known)}
        return [
            structs.replace(known, awaits_rerun=one.suspects in awaited)
            for one, known in zip(found, clues, strict=True)
        ]

    async def _with_commit(self, incident: Incident, known: Clues) -> Clues:
        first, commits = incident.first, self._history.commits
        if not (incident.is_open and first.last_good and is_confirmed(incident, known)):
            return known
        changed = await files_between(self._repo, commits[incident.suspects[0] - 1].sha, commits[first.began].sha)
        may_be_its_own = len(changed) >= git.COMPARED_FILES or any(map(declares_dependencies, changed))
        return structs.replace(
            known, files=changed, version=None if may_be_its_own else await self._version(incident, changed)
        )

    async def _version(self, incident: Incident, changed: Sequence[str]) -> VersionChange | None:
        failed, good = incident.first.sightings[0], incident.first.last_good
        compared = self._compared.setdefault(failed.position, set())
        if not (failed.finding and good and good.job.writes_log and len(compared | {failed.job.key}) <= _MOST_COMPARED):
            return None
        compared.add(failed.job.key)
        # The history is stored without versions, which the logs' own records have.
        [after, before] = await self._evidence.attach([failed.job, good.job])
        if not (after.evidence and after.evidence.reading.versions):
            return None
        reading = before.evidence.reading if before.evidence else await self._evidence.passing_log(before)
        own = own_packages(self._repo.url, changed)
        changes = differences(reading.versions, after.evidence.reading.versions, own) if reading else []
        return next(iter(named_by(failed.finding, changes)), None)

    async def _probe(self, incident: Incident, known: Clues) -> bool:
        """Starts the next re-run, if one is allowed. Returns whether a result is still to come."""
        first, jobs = incident.first, self._history.jobs[incident.first.family]
        if not incident.is_open or cause_of(incident, known) in ("flaky", "infra", "outside"):
            return False
        if bisect.is_being_tested(incident, jobs):
            return True
        job, probed = first.sightings[0].job, self._rerun.setdefault(first.began, {})
        is_recent = self._repo.now - time_of(first.sightings[0], self._history.commits) < LONGEST_WAIT
        is_allowed = job.has_rerun and matches_any(self._config.rerun.base, job.full_name)
        if not (is_recent and is_allowed and self._repo.can_write("actions")):
            return False
        if first.family not in probed and len(probed) < _MOST_RERUNS:
            wanted = bisect.probes(incident, is_confirmed(incident, known), jobs, self._history.runs_of(first))
            probed[first.family] = await self._start_first(wanted, first.began)
        return probed.get(first.family, False)

    async def _start_first(self, wanted: Sequence[Probe], began: int) -> bool:
        repo = self._repo
        keys = [
            f"trunk-rerun:{probe.job.run_id}:{probe.job.name}:{self._history.commits[began].sha}" for probe in wanted
        ]
        tries: list[_Try | None] = [await repo.recall(key, _Try) for key in keys]
        for probe, tried in zip(wanted, tries, strict=True):
            if tried and not tried.refused and probe.job.attempt <= tried.attempt:
                return True  # GitHub does not show the new attempt yet
        for probe, key, tried in zip(wanted, keys, tries, strict=True):
            if tried is None:
                if (tried := await self._start(probe)) is not None:
                    await repo.keep(key, tried)
                if tried is None or not tried.refused:
                    return True
        return False

    async def _start(self, probe: Probe) -> _Try | None:
        """None while a run of the workflow is under way, which the re-run could cancel."""
        repo, job, sha = self._repo, probe.job, self._history.commits[probe.position].sha
        results = await repo.results(sha)
        run = next((run for run in results.runs if run.id == job.run_id), None)
        if run is None:
            return _Try(job.attempt, refused=True)
        newest = [one for one in results.jobs if (one.run_id, one.attempt, one.name) == (run.id, run.attempt, job.name)]
        on_pulls = [one for pull in await merged.last_merged(repo, self._branch) for one in pull.jobs]
        workflows = await files.workflows_at(repo, sha)
        jobs = None if job.is_whole_run else newest
        if jobs == [] or hazard(run, jobs, workflows, on_pulls, repo.record.default_branch):
            return _Try(run.attempt, refused=True)
        tip = self._history.commits[-1].sha
        if (
            run.path in self._busy
            or (await read_workflow(repo, run.path, self._branch, tip, self._default_tip)).under_way
        ):
            return None
        try:
            await apply.send(repo.api, PlannedRerun("job", run.id, jobs[0].id) if jobs else PlannedRerun("run", run.id))
        except RerunSuperseded:
            return None
        except Refused:
            return _Try(run.attempt, refused=True)
        self._busy.add(run.path)
        await repo.mark("commit", [sha])
        return _Try(run.attempt)


class _Stated:
    """What maintainers have called flaky. A job's findings are matched together, since its messages are compressed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_job: dict[str, set[Finding]] = {}

    def covers(self, incident: Incident) -> bool:
        newest = (failure.sightings[-1] for failure in incident.failures)
        return all(unstable_proof(self._snapshot, seen.job) or seen.finding in self._of(seen.job) for seen in newest)

    def _of(self, job: Job) -> set[Finding]:
        if job.key not in self._by_job:
            self._by_job[job.key] = {one for one in job.findings if stated_proofs(self._snapshot, job, one)}
        return self._by_job[job.key]
