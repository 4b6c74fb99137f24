"""A diagnosis with thousands of findings, cut to what its page shows. Nothing is decided from the result."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from msgspec import structs

from bot.diagnosis.baseline import findings_of
from bot.diagnosis.wording.answer import answer
from bot.diagnosis.wording.report import Report
from bot.diagnosis.wording.verdicts import TITLES, cause_of, group_by_cause
from bot.model.diagnosis import Baseline, Diagnosis, FailedTest, FindingTotals, JobVerdict, Judged, Overview, Verdict
from bot.model.findings import Finding
from bot.model.jobs import Job

SHOWN_FINDINGS = 300  # over all causes
SHOWN_TESTS = 200
_WHOLE_UP_TO = 2000  # findings, with the baselines'
_FEWEST_KEPT = 3  # of a job
_JOBS_NAMED = 10  # for a test

FindingsOf = Callable[[tuple[Job, ...]], list[Finding]]


def abridged(diagnosis: Diagnosis, repository_url: str) -> Diagnosis:
    jobs = (job for item in diagnosis.verdicts for job in (item.job, *(item.baseline.jobs if item.baseline else ())))
    if sum(len(job.findings) for job in jobs) <= _WHOLE_UP_TO:
        return diagnosis
    listed = lru_cache(1)(findings_of)  # shards have one baseline
    counted = structs.replace(diagnosis, verdicts=tuple(_with_totals(item, listed) for item in diagnosis.verdicts))
    # The page shows the findings of the first job of each cause.
    shown = {group[0].job.key for verdict in TITLES for group in group_by_cause(counted.having(verdict))}
    most = max(SHOWN_FINDINGS // len(shown), _FEWEST_KEPT)
    verdicts = tuple(_cut(item, most if item.job.key in shown else _FEWEST_KEPT, listed) for item in counted.verdicts)
    whole = overview_of(Report(diagnosis, repository_url))
    tests = tuple(structs.replace(test, jobs=test.jobs[:_JOBS_NAMED]) for test in whole.tests[:SHOWN_TESTS])
    return structs.replace(diagnosis, verdicts=verdicts, overview=structs.replace(whole, tests=tests))


def finding_counts(item: JobVerdict, listed: FindingsOf = findings_of) -> tuple[int, int]:
    """Its own and its baseline's, with those that were cut."""
    if item.totals:
        return item.totals.own, item.totals.on_baseline
    return len(item.findings), len(listed(item.baseline.failed if item.baseline else ()))


def _with_totals(item: JobVerdict, listed: FindingsOf) -> JobVerdict:
    return structs.replace(item, totals=FindingTotals(*finding_counts(item, listed), cause_of(item)))


def _cut(item: JobVerdict, most: int, listed: FindingsOf) -> JobVerdict:
    kept = sorted(item.findings, key=lambda judged: (judged.proof is not None, not judged.is_new))[:most]
    baseline = item.baseline and _cut_baseline(item, item.baseline, kept, most, listed)
    job = _with_only(item.job, item.job.findings[:1])
    return structs.replace(item, job=job, findings=tuple(kept), baseline=baseline)


def _cut_baseline(
    item: JobVerdict, baseline: Baseline, kept: Sequence[Judged], most: int, listed: FindingsOf
) -> Baseline:
    """Keeps the twins of the job's kept findings, and those that only the baseline has."""
    shown = {judged.finding.signature for judged in kept}
    hidden = {judged.finding.signature for judged in item.findings} - shown
    there = [finding for finding in listed(baseline.failed) if finding.signature not in hidden]
    wanted = set(sorted(there, key=lambda finding: finding.signature not in shown)[:most])
    jobs: list[Job] = []
    for job in baseline.failed or baseline.jobs:
        own = [finding for finding in job.findings if finding in wanted] if wanted else []
        wanted.difference_update(own)
        # The page links to the baseline's log only where there is no second one.
        if own or len(jobs) < 2:
            jobs.append(_with_only(job, own))
    return structs.replace(baseline, jobs=tuple(jobs))


def _with_only(job: Job, findings: Sequence[Finding]) -> Job:
    if job.evidence is None:
        return job
    reading = structs.replace(job.evidence.reading, findings=tuple(findings), error_lines=(), flaky=(), printed=b"")
    return structs.replace(job, evidence=structs.replace(job.evidence, reading=reading))


def overview_of(report: Report) -> Overview:
    if report.diagnosis.overview:
        return report.diagnosis.overview
    tests = _failed_tests(report.diagnosis)
    return Overview(answer(report), tests, len(tests))


def _failed_tests(diagnosis: Diagnosis) -> tuple[FailedTest, ...]:
    jobs: dict[tuple[str, Any], list[str]] = defaultdict(list)
    for item in diagnosis.verdicts:
        name = item.job.full_name
        for judged in item.findings:
            if judged.finding.test:
                jobs[judged.finding.test, _result(item, judged)].append(name)
        for test in item.job.evidence.reading.flaky if item.job.evidence else ():
            jobs[test, "retried"].append(name)
    named = ((key, tuple(dict.fromkeys(names))) for key, names in jobs.items())
    tests = [FailedTest(*key, names, len(names)) for key, names in named]
    order = [*TITLES, "retried"]
    return tuple(sorted(tests, key=lambda test: (order.index(test.result), test.test)))


def _result(item: JobVerdict, judged: Judged) -> Verdict:
    if judged.proof:
        return "broken_trunk" if judged.proof.kind == "baseline" else "flaky"
    return "unclassified" if judged.doubt else item.verdict
