"""The rules and issues by which maintainers say that a failure is flaky."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import re2

from bot.config.globs import matches
from bot.config.schema import FlakyRule
from bot.diagnosis.blame import fixed_issues
from bot.diagnosis.error_spans import is_loose, spans_of
from bot.diagnosis.excerpts import as_printed, own_lines, with_subject
from bot.diagnosis.issue_titles import DisabledTests, KnownError, read_issue
from bot.diagnosis.snapshot import Snapshot
from bot.findings import is_generic
from bot.model.diagnosis import Judged, Proof
from bot.model.findings import Finding
from bot.model.github import Issue
from bot.model.jobs import Job


def stated_proofs(snapshot: Snapshot, job: Job, finding: Finding) -> list[Proof]:
    """The rules and issues by which maintainers say that a finding is flaky."""
    if not (snapshot.config.flaky_rules or snapshot.excusing_issues):
        return []
    rules = [rule for rule in snapshot.config.flaky_rules if matches(rule.job, job.full_name)]
    known = list(_known_errors(snapshot.excusing_issues, job))
    texts = _texts(job, finding) if rules or known else []
    return [
        *(_rule_proof(snapshot, rule) for rule in rules if _rule_matches(rule, texts)),
        *(Proof("known", one.html_url, str(one.number)) for one, error in known if any(map(error.is_in, texts))),
        *(
            Proof("disabled", one.html_url, str(one.number))
            for one in disabling(snapshot.excusing_issues, finding, job)
        ),
    ]


def stated_lines(snapshot: Snapshot, job: Job, unexplained: Collection[str]) -> list[Judged]:
    """Those of a job's unexplained lines that a rule or an issue covers, as findings with their proof."""
    fixed = fixed_issues(snapshot.change, snapshot.repository_url) if unexplained else ()
    proofs = (
        (line, next((proof for proof in stated_proofs(snapshot, job, line) if proof.subject not in fixed), None))
        for line in _error_lines(job)
        if line.message in unexplained
    )
    return [Judged(line, proof) for line, proof in proofs if proof]


def knowing(issues: Iterable[Issue], job: Job) -> list[Issue]:
    return [issue for issue, error in _known_errors(issues, job) if shows(job, error)]


def shows(job: Job, error: KnownError) -> bool:
    findings = (*job.findings, *_error_lines(job))
    return error.applies_to(job) and any(error.is_in(text) for one in findings for text in _texts(job, one))


def _known_errors(issues: Iterable[Issue], job: Job) -> Iterator[tuple[Issue, KnownError]]:
    for issue in issues:
        read = read_issue(issue.title, issue.text) if "KNOWN" in issue.title else None
        if isinstance(read, KnownError) and read.applies_to(job):
            yield issue, read


def _error_lines(job: Job) -> list[Finding]:
    lines = job.evidence.reading.error_lines if job.evidence else ()
    return [Finding("other", line.text, line.digest, line=line.line) for line in lines if line.text]


def _texts(job: Job, finding: Finding) -> list[str]:
    """All that belongs to a finding's error."""
    finding = as_printed(job.evidence.reading, finding) if job.evidence else finding
    texts = [finding.message, with_subject(finding), *own_lines(finding)]
    if job.evidence and is_loose(finding):
        texts += spans_of(job.evidence.reading).get(finding.line or 0, {}).values()
    return texts


def _rule_proof(snapshot: Snapshot, rule: FlakyRule) -> Proof:
    issues = f"{snapshot.repository_url}/issues/"
    issue = str(rule.issue or "").removeprefix("#").removeprefix(issues)
    if issue.isdecimal():
        return Proof("flaky_rule", issues + issue, issue)
    return Proof("flaky_rule", issue if "://" in issue else config_url(snapshot))


def config_url(snapshot: Snapshot) -> str:
    return f"{snapshot.repository_url}/blob/HEAD/.github/checkup.yml"


def disabling(issues: Iterable[Issue], finding: Finding, job: Job) -> list[Issue]:
    return [
        issue
        for issue in issues
        if finding.test
        and isinstance(read := read_issue(issue.title, issue.text), DisabledTests)
        and read.covers(finding.test, job.full_name, finding.file)
    ]


def _rule_matches(rule: FlakyRule, texts: Sequence[str]) -> bool:
    found = [next(filter(None, (re2.search(pattern, one) for one in texts)), None) for pattern in rule.patterns]
    return all(found) and not all(is_generic(match.group()) for match in found if match)
