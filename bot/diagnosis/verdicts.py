"""One job's verdict, made from three answers: is it the same failure, whose is it, and was the change tested?"""

from collections.abc import Sequence

from msgspec import structs

from bot.diagnosis.attribution import Attribution, JobAttribution
from bot.diagnosis.baseline import broken_since
from bot.diagnosis.blame import in_changed_file
from bot.diagnosis.runs import graph
from bot.diagnosis.runs.jobless import judge_run
from bot.diagnosis.sameness import unexplained_lines, without_noise
from bot.diagnosis.snapshot import Snapshot
from bot.diagnosis.stated import stated_lines
from bot.diagnosis.unstable import unstable_proof
from bot.diagnosis.untested import untested, untested_after_unstable
from bot.diagnosis.versions import with_changes
from bot.model.diagnosis import Baseline, JobVerdict, Judged, Reason, Verdict
from bot.model.jobs import Job

_MOST_UNEXPLAINED = 10  # lines that are kept to be shown


def judge(attribution: Attribution, job: Job) -> JobVerdict | None:
    """The first rule that fits decides. None for a job that passed or was skipped."""
    snapshot = attribution.snapshot
    if job.outcome in ("passed", "skipped"):
        return None
    if job.outcome == "awaiting_approval":
        return JobVerdict(job, "awaiting_approval", awaited=True)
    unstable = unstable_proof(snapshot, job)
    if job.outcome == "pending":
        return JobVerdict(job, "pending", proof=unstable, awaited=unstable is None)
    unjudged = tuple(Judged(finding) for finding in job.findings)
    if unstable:
        held_up = untested_after_unstable(snapshot, job)
        return JobVerdict(job, "unstable", findings=unjudged, proof=unstable, untested=held_up)
    if not job.failed:
        cause = graph.fail_fast_cause(snapshot, job, [other for other in snapshot.jobs if other.failed])
        return JobVerdict(job, "cancelled", cancelled_by=cause.key if cause else None)
    if graph.is_summary(snapshot, job) and any(_holds_up(snapshot, other) for other in graph.summed_up(snapshot, job)):
        return JobVerdict(job, "summary")
    if job.machinery_failed:
        return JobVerdict(job, "infra", findings=unjudged)
    if job.is_whole_run:
        return judge_run(snapshot, job)
    job = _without_noise(snapshot, job)
    whose = JobAttribution(attribution, job)
    return with_changes(_by_its_findings(snapshot, whose, job), whose.versions)


def _holds_up(snapshot: Snapshot, job: Job) -> bool:
    """Whether a job explains a red summary. One that is running again does, since the check waits for it."""
    return job.red or (job.outcome == "pending" and not unstable_proof(snapshot, job))


def _without_noise(snapshot: Snapshot, job: Job) -> Job:
    reference = snapshot.trunk.about(job).reference
    if not (reference and job.evidence):
        return job
    reading = without_noise(job.evidence.reading, reference.reading)
    return structs.replace(job, evidence=structs.replace(job.evidence, reading=reading))


def _by_its_findings(snapshot: Snapshot, whose: JobAttribution, job: Job) -> JobVerdict:
    findings, baseline = tuple(map(whose.judge, job.findings)), whose.baseline
    newest = whose.newest if whose.newest and whose.newest.failed else None
    if not job.fully_read or not all(item.proof for item in findings):
        verdict, reason = _unexcused(snapshot, job, findings, baseline)
        if reason in ("passes_on_baseline", "differs_from_baseline") and newest and not _can_compare(job, newest):
            return JobVerdict(job, "unclassified", "fails_later", findings, baseline=baseline, newest=newest)
        if reason in ("passes_on_baseline", "differs_from_baseline") and whose.lacks_history:
            verdict, reason = "unclassified", "history_incomplete"  # what was left out may hold an excuse
        return JobVerdict(job, verdict, reason, findings, baseline=baseline)
    on_baseline = [item for item in findings if item.proof and item.proof.kind == "baseline"]
    if on_baseline and whose.awaits_baseline:
        return JobVerdict(job, "unclassified", "baseline_running", findings, baseline=baseline, awaited=True)
    on_branch = [item for item in findings if item.proof and item.proof.is_of_branch]
    excusing = newest if len(on_branch) > len(on_baseline) else baseline
    lines = _unexplained(snapshot, job, [*whose.excusing_jobs.values(), *(excusing.failed if excusing else ())])
    stated = stated_lines(snapshot, job, lines)
    findings, covered = (*findings, *stated), {item.finding.message for item in stated}
    if lines := tuple(line for line in lines if line not in covered)[:_MOST_UNEXPLAINED]:
        return JobVerdict(job, "unclassified", "unexplained_errors", findings, baseline=baseline, unexplained=lines)
    return JobVerdict(
        job,
        "broken_trunk" if len(on_branch) == len(findings) else "flaky",
        findings=findings,
        baseline=baseline,
        since=broken_since(job, excusing, snapshot.trunk.breaks) if excusing and on_branch else None,
        fixed_by=whose.history.fixed_by(baseline) if baseline and on_baseline else None,
        untested=untested(snapshot, job, excusing),
    )


def _unexplained(snapshot: Snapshot, job: Job, excusing: Sequence[Job]) -> tuple[str, ...]:
    others = [other.evidence.reading for other in excusing if other.evidence]
    if reference := snapshot.trunk.about(job).reference:
        others.append(reference.reading)
    return tuple(unexplained_lines(job.evidence.reading, others)) if job.evidence else ()


def _unexcused(
    snapshot: Snapshot, job: Job, findings: Sequence[Judged], baseline: Baseline | None
) -> tuple[Verdict, Reason]:
    """One new finding makes the job new, if the comparison can be trusted. Anything less leaves it unclassified."""
    new = [item for item in findings if item.is_new]
    if baseline and baseline.failed and any(item.limit == "added_line" for item in new):
        return "new", "on_added_line"
    if not new and any(item.doubt for item in findings):
        return "unclassified", "doubt"
    if findings and not new:
        return "unclassified", "own_findings_incomplete"
    if baseline is None:
        if any(in_changed_file(item.finding, snapshot.change) for item in new):
            return "new", "in_changed_file"
        return "unclassified", "no_baseline"
    if not baseline.failed:
        return "new", "passes_on_baseline"
    if not job.fully_read:
        return "unclassified", "own_findings_incomplete"
    if not _can_compare(job, baseline):
        return "unclassified", "baseline_findings_incomplete"
    return "new", "differs_from_baseline"


def _can_compare(job: Job, there: Baseline) -> bool:
    """Whether a finding that is not listed there is sure to be absent."""
    is_whole = all(other.fully_read and not any(one.is_wrapper for one in other.findings) for other in there.failed)
    return bool(job.findings) and is_whole
