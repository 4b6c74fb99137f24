"""Joining one job's findings from several sources."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from bot.findings.annotations import ANNOTATIONS_CUT
from bot.findings.error_lines import bounded
from bot.findings.messages import count_alike, with_messages
from bot.findings.phrases import is_generic
from bot.findings.signatures import Name, name_endings, name_parts, normalized
from bot.model.findings import Finding, Reading

_COMPARED = 1000
_TELLING = 20  # characters


def combine(log: Reading, *others: Reading) -> Reading:
    """One job's log with its annotations and reports, each failure once."""
    findings = list(log.findings)
    gap = log.gap
    for other in others:
        if not other.findings:
            continue
        before = len(findings)
        unmatched = _merge(findings, other.findings)
        added = sum(bool(finding.test) for finding in findings[before:])
        # Unless the report has every test that the log names, what it adds may be those under other names.
        if 0 < log.unnamed <= added and not unmatched and not other.gap:
            gap = None
    # What GitHub dropped from the annotations is still in the log.
    gaps = [gap, *(other.gap for other in others if not (log.findings and other.gap == ANNOTATIONS_CUT))]
    readings = sorted((log, *others), key=lambda reading: not reading.findings)
    flaky = {name_parts(test): test for reading in reversed(readings) for test in reading.flaky}
    failing = {ending for finding in findings for ending in name_endings(finding.test or "")} if flaky else ()
    return Reading(
        findings=count_alike(findings),
        gap=next(filter(None, gaps), None),
        headline=next((reading.headline for reading in readings if reading.headline), None),
        flaky=tuple(test for parts, test in flaky.items() if parts not in failing),
        tested=log.tested,
        activity=log.activity,
        error_lines=bounded(line for reading in (log, *others) for line in reading.error_lines),
        last_words=log.last_words,
        versions=log.versions,
    )


def _merge(findings: list[Finding], candidates: Iterable[Finding]) -> int:
    """Add the candidates that are not there yet. Return how many of the earlier tests no candidate matched."""
    unmatched = {index: name_parts(finding.test) for index, finding in enumerate(findings) if finding.test}
    by_ending = defaultdict(list)
    for index in unmatched:
        for ending in name_endings(findings[index].test or ""):
            by_ending[ending].append(index)
    signatures = {finding.signature: index for index, finding in enumerate(findings)}
    said = [(finding, normalized(finding.message)) for finding in findings[:_COMPARED]]
    for candidate in candidates:
        if candidate.signature in signatures:
            unmatched.pop(signatures[candidate.signature], None)
        elif not candidate.test:
            if not _is_said(candidate, said):
                findings.append(candidate)
        elif (twin := _twin(candidate.test, by_ending, unmatched)) is None:
            findings.append(candidate)
        else:
            # Each test stands for one twin, so a namesake in another file is still added.
            del unmatched[twin]
            findings[twin] = _fuller(findings[twin], candidate)
    return len(unmatched)


def _twin(test: str, by_ending: dict[Name, list[int]], unmatched: dict[int, Name]) -> int | None:
    """The unmatched test whose name ends in this one's, or the reverse."""
    name = name_parts(test)
    for ending in name_endings(test):
        for index in by_ending.get(ending, [])[:_COMPARED]:
            if index in unmatched and ending in (name, unmatched[index]):
                return index
    return None


def _fuller(logged: Finding, reported: Finding) -> Finding:
    """Gradle and CTest log that a test failed, and only the report says how."""
    ours, theirs = (normalized(finding.message.partition("\n")[0]) for finding in (logged, reported))
    if not is_generic(ours) and (ours in theirs or theirs in normalized(logged.message)):
        return logged
    fuller = replace(
        logged,
        message=max(logged.message, reported.message, key=len),
        is_wrapper=logged.is_wrapper and all(map(is_generic, reported.message.split("\n"))),
    )
    return with_messages(fuller, logged.messages + reported.messages)


def _is_said(annotation: Finding, said: list[tuple[Finding, str]]) -> bool:
    """An annotation's first line is its title, if it has one, and the message follows."""
    lines = [normalized(line) for line in annotation.message.split("\n")[:2]]
    lines = [line for line in lines if len(line) >= _TELLING] or lines[-1:]
    return any(
        annotation.file in (None, finding.file) and any(_holds(message, line) for line in lines)
        for finding, message in said
    )


def _holds(message: str, line: str) -> bool:
    return f" {line} " in f" {message} "
