"""The comment's section for each verdict."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from msgspec import Struct

from bot.diagnosis.wording import advice, doubts, untested
from bot.diagnosis.wording.report import Report, who_and_why
from bot.markdown import code, commit_link, counted, folded, link, listed, word
from bot.model.diagnosis import Baseline, JobVerdict, Judged, Proof, Reason, Verdict
from bot.model.versions import VersionChange, VersionChanges


class Room(Struct, frozen=True):
    """How much of each list is shown."""

    groups: int
    jobs: int
    findings: int


# The noun, and what it means.
TITLES: dict[Verdict, tuple[str, str]] = {
    "new": ("New Failure", "likely caused by this change"),
    "unclassified": ("Unclassified Failure", "too little evidence to tell"),
    "cancelled": ("Cancelled Job", "did not finish, and must run again"),
    "infra": ("Infrastructure Failure", "unrelated, but nothing was tested"),
    "broken_trunk": ("Broken Trunk Failure", "unrelated, the base branch fails the same way"),
    "flaky": ("Flaky Failure", "unrelated, known to come and go"),
    "unstable": ("Unstable Job", "unrelated, marked as never blocking"),
    "excused": ("Excused Job", "a maintainer let it through, for this commit only"),
    "awaiting_approval": ("Unapproved Run", "a maintainer must approve it"),
    "pending": ("Pending Job", "not finished"),
    "summary": ("Summary Job", "red only because other jobs are"),
}
_AT_A_GLANCE = 5  # causes in an open section; the others fold


def sections(report: Report, room: Room, shown: Iterable[Verdict] = TITLES) -> Iterator[str]:
    diagnosis = report.diagnosis
    cancelled_by = defaultdict(list)
    for item in diagnosis.having("cancelled"):
        cancelled_by[item.cancelled_by].append(item)
    # With nothing new, the reader's first question is what else stands in the way.
    first_blocking = next(
        (verdict for verdict in TITLES if any(item.blocks for item in diagnosis.having(verdict))), None
    )
    for verdict in shown:
        noun, meaning = TITLES[verdict]
        items = cancelled_by[None] if verdict == "cancelled" else diagnosis.having(verdict)
        if not items:
            continue
        groups = group_by_cause(items)
        blocks = [
            _group(report, group, [leg for item in group for leg in cancelled_by.get(item.job.key, ())], room)
            for group in groups[: room.groups]
        ]
        is_open = verdict in ("new", first_blocking)
        if hidden := sum(map(len, groups[room.groups :])):
            where = link(
                "all jobs", report.details_url or f"{report.repository_url}/pull/{diagnosis.change.number}/checks"
            )
            blocks.append(f"- and {counted(hidden, 'more job')}: see {where}")
        if is_open and len(blocks) > _AT_A_GLANCE + 1:
            rest = counted(sum(map(len, groups[_AT_A_GLANCE:])), "more job")
            blocks[_AT_A_GLANCE:] = ["", folded(rest, "\n".join(blocks[_AT_A_GLANCE:]))]
        if verdict in ("cancelled", "infra") and any(item.blocks and not item.reason for item in items):
            blocks.append(f"\nTo run them again, {advice.rerun(report)}.")
        title = f"<b>{counted(len(items), noun)}</b>: {meaning}"
        if any(item.fixed_by for item in items):
            title += "; update your branch to get the fix"
        yield folded(title, "\n".join(blocks), is_open)


def cause_of(item: JobVerdict) -> str:
    """A digest, since there may be thousands of findings."""
    parts = {one.finding.signature + ("p" if one.proof else "d" if one.doubt else "n") for one in item.findings}
    if item.verdict in ("pending", "unstable"):
        parts = set()
    if item.reason and not item.findings:
        parts = {_own_words(item) or "?"}
    return hashlib.blake2b("\n".join(sorted(parts)).encode("utf-8", "replace"), digest_size=12).hexdigest()


def group_by_cause(items: Sequence[JobVerdict]) -> list[list[JobVerdict]]:
    """The largest groups first, but those that block before those that do not."""
    groups = defaultdict(list)
    for item in items:
        cause = item.totals.cause if item.totals else cause_of(item)
        why = item.reason, item.proof, item.excuse
        groups[cause, why, item.fixed_by, item.untested, item.unexplained, item.retry_due].append(item)
    return sorted(groups.values(), key=lambda group: (not group[0].blocks, -len(group)))


def _group(report: Report, group: Sequence[JobVerdict], legs: Sequence[JobVerdict], room: Room) -> str:
    first = group[0]
    most_jobs = room.jobs * 2 if not first.findings else room.jobs
    notes = list(explain(report, first, room.jobs))
    why = f" · {notes.pop(0)}" if first.reason not in (None, "doubt") else ""
    lines = [f"- {_jobs(group, most_jobs)}{why}"]
    shown = () if first.verdict == "unstable" and len(group) > 1 else first.findings
    findings = sorted(shown, key=lambda judged: (judged.proof is not None, not judged.is_new))
    mixed = first.verdict == "new" and len({judged.is_new for judged in findings}) == 2
    lines += [f"  - {_finding(report, judged, mixed)}" for judged in findings[: room.findings]]
    if rest := findings[room.findings :]:
        new = f", {sum(judged.is_new for judged in rest):,} of them new" if mixed else ""
        lines.append(f"  - and {len(rest):,} more{new}")
    lines += [f"  - {note}" for note in notes]
    if legs:
        lines.append(f"  - It cancelled {_jobs(legs, room.jobs)}. To run them again, {advice.rerun(report)}.")
    return "\n".join(lines)


def _jobs(items: Sequence[JobVerdict], most: int) -> str:
    return listed(
        [link(item.job.full_name, item.job.url) if index < most else "" for index, item in enumerate(items)], most
    )


def _finding(report: Report, judged: Judged, mixed: bool) -> str:
    finding = judged.finding
    subject = finding.test or finding.file or ""
    parts = [code(subject)] if subject and subject not in finding.message else []
    if finding.message or not parts:
        parts.append(code(finding.message, 240))
    text = ": ".join(parts) + (f" ({finding.places} places)" if finding.places > 1 else "")
    return " · ".join([f"**New:** {text}" if mixed and judged.is_new else text, *grounds(report, judged)])


def grounds(report: Report, judged: Judged) -> list[str]:
    """What speaks for or against a finding's being the author's."""
    found = [describe_proof(report, judged.proof)] if judged.proof else []
    found += [doubts.evidence(judged.doubt, report)] if judged.doubt else []
    return found + ([doubts.describe_limit(judged.limit)] if judged.limit else [])


def describe_proof(report: Report, proof: Proof) -> str:
    return link(proof_words(proof, report.diagnosis.change.branch), proof.url)


def proof_words(proof: Proof, branch: str) -> str:
    sha = proof.subject[:7]
    match proof.kind:
        case "baseline":
            return f"also fails at {sha}"
        case "fails_later":
            return f"{branch} fails too since {sha}, without this change"
        case "passed_on_retry":
            return f"passed on a retry at {sha}"
        case "comes_and_goes":
            return f"comes and goes on {branch}"
        case "flaky_rule":
            return f"known flake, issue {proof.subject}" if proof.subject else "known flake"
        case "disabled":
            return f"disabled by issue {proof.subject}"
        case "known":
            return f"known failure, issue {proof.subject}"
        case "unstable":
            return f"marked unstable by issue {proof.subject}"
        case "config":
            return "marked unstable in checkup.yml"
        case "workflow":
            return f"allowed to fail by its workflow's {proof.subject}"
        case _:
            assert_never(proof.kind)


def explain(report: Report, item: JobVerdict, most: int = 5) -> Iterator[str]:
    """Why a job has its verdict, and the next step."""
    if item.reason and (reason := _reason(report, item, item.reason)):
        yield reason
    if words := _own_words(item):
        yield words
    if item.proof:
        effect = "is not waited for" if item.verdict == "pending" else "does not block"
        yield f"It is {describe_proof(report, item.proof)}" + ("." if item.untested else f", so it {effect}.")
    if item.excuse:
        yield f"It is {who_and_why(item.excuse)}"
    if (since := item.since) and since.suspects:
        change = link(since.title, f"{report.repository_url}/commit/{since.commit}")
        before = (
            f", or one of the {counted(since.suspects - 1, 'untested commit')} before it" if since.suspects > 1 else ""
        )
        yield f"On {word(report.diagnosis.change.branch)}, this began with {change}{before}."
    if item.fixed_by:
        fix = commit_link(report.repository_url, item.fixed_by)
        branch = word(report.diagnosis.change.branch)
        yield f"Fixed on {branch} by {fix}: **update your branch.** A re-run would test the old commit again."
    yield from (f"Only this run has: {code(line, 240)}" for line in item.unexplained[:most])
    if item.versions:
        yield what_else_changed(item.versions, report.diagnosis.change.branch, most)
    if item.untested:
        yield f"**It still blocks,** because {untested.what_did_not_run([item], most)} did not run."
    if item.retry_due:
        yield "Checkup retries it once, when its run has ended."


def _own_words(item: JobVerdict) -> str | None:
    """What a job says for itself when it has no finding to show."""
    job = item.job
    if job.findings or not job.failed or item.verdict == "summary":
        return None
    if job.output:
        return f"It says: {code(job.output, 300)}"
    words = job.evidence.reading.headline if job.evidence else None
    return f"Its last words: {code(words, 300)}" if words else None


def _run_on_base(report: Report, there: Baseline) -> str:
    log = (there.failed or there.jobs)[0].url or f"{report.repository_url}/commit/{there.sha}"
    if there.pull:
        return f"{link(f'pull request {there.pull}', log)} (merged as {there.sha[:7]})"
    return f"{code(report.diagnosis.change.branch)} at {link(there.sha[:7], log)}"


def _reason(report: Report, item: JobVerdict, reason: Reason) -> str | None:
    job, baseline = item.job, item.baseline
    branch = code(report.diagnosis.change.branch)
    there = _run_on_base(report, baseline) if baseline else ""
    gap = job.evidence.reading.gap if job.evidence else None
    if job.evidence and job.evidence.timed_out:
        unread = "it ran past its time limit"
    elif job.findings:
        unread = f"this list may be incomplete ({code(gap or 'cut short')})"
    else:
        unread = "its log names no specific error" if job.evidence and job.evidence.has_log else "it has no log to read"
    match reason:
        case "could_not_start":
            return f"The run ended as {code(job.conclusion or 'failure')} with no failed job: check its workflow file."
        case "workflow_untouched":
            effect = "would not have tested the change, so it does not block" if item.tests_nothing else "must run"
            return f"It could not start, though it uses no workflow file that this change touches. It {effect}."
        case "passes_on_baseline":
            return f"Passes on {there}." + ("" if job.findings else f" Here, {unread}.")
        case "differs_from_baseline":
            return f"Fails on {there} too, but not in this way."
        case "in_changed_file":
            return f"This change touches the failing file, and {branch} has no result to compare with."
        case "no_baseline":
            return f"No result on {branch} near the merge base, so there is nothing to compare with."
        case "own_findings_incomplete" if baseline and baseline.failed:
            return f"Fails on {there} too, but {unread}, so the two cannot be compared."
        case "own_findings_incomplete":
            return f"What it names is excused, but {unread}."
        case "history_incomplete":
            return f"Not seen on {there}, but the branch's other runs name too many failures to compare."
        case "baseline_findings_incomplete":
            return f"Fails on {there} too, but not all of what failed there could be read."
        case "on_added_line":
            return f"Fails on {there} too, but here also on a line that this change adds."
        case "doubt":
            return None  # each finding gives its own
        case "unexplained_errors":
            return "Its failures are excused, but its log has further errors that no other run printed."
        case "fails_later":
            newest = _run_on_base(report, item.newest) if item.newest else branch
            return f"Fails on {newest} too, but not all of what failed could be read."
        case "baseline_running":
            return f"Fails on {there} too, but a newer commit is still being tested, and may hold the fix."
        case _:
            assert_never(reason)


def describe(change: VersionChange) -> str:
    return code(str(change))


def what_else_changed(versions: VersionChanges, branch: str, most: int) -> str:
    commit, branch = link(versions.commit[:7], versions.url), word(branch)
    since = {
        "last_pass": f"since {branch} last passed, at {commit}",
        "passing_baseline": f"since {branch} passed at {commit}",
        "failing_baseline": f"since {branch} failed at {commit}",
        "reference": f"compared with a passing run at {commit}",
    }[versions.run]
    shown = [f"**{describe(one)}**" if one.named else describe(one) for one in versions.changes[: max(most, 1)]]
    more = f" and {versions.total - len(shown):,} more" if versions.total > len(shown) else ""
    return f"Versions that changed {since}: {', '.join(shown)}{more}."
