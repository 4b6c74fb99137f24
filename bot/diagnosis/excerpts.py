"""Of a job with very many findings, only the first keep the details of its log, so that jobs can share the rest."""

import zlib
from collections.abc import Mapping
from functools import lru_cache

import msgspec
from msgspec import structs

from bot.diagnosis.error_spans import is_loose
from bot.diagnosis.packages import installed_paths
from bot.findings.signatures import is_comparison, masked
from bot.model.findings import Finding, Reading, interned
from bot.model.jobs import Evidence
from bot.model.room import FEW, FIRST_KEPT

_NAMED_BY = 12  # characters of a signature, which are enough within one job

Printed = tuple[str, str]  # a finding's message and excerpt


def with_few_excerpts(evidence: Evidence) -> Evidence:
    """All that a verdict reads in a finding stays, or is given back by `as_printed`."""
    findings = list(evidence.reading.findings)
    printed: dict[str, Printed] = {}
    for index in range(FIRST_KEPT, len(findings)) if len(findings) > FEW else ():
        if is_loose(finding := findings[index]):
            continue
        paths = installed_paths(f"{finding.message}\n{finding.excerpt}").difference(finding.libraries)
        message, excerpt = _masked(finding.message), "\n".join(own_lines(finding))
        if message != finding.message:
            printed[finding.signature[:_NAMED_BY]], excerpt = (finding.message, excerpt), ""
        libraries = (*finding.libraries, *sorted(paths))
        findings[index] = structs.replace(finding, message=message, line=None, excerpt=excerpt, libraries=libraries)
    packed = zlib.compress(msgspec.json.encode(printed)) if printed else b""
    reading = structs.replace(evidence.reading, findings=tuple(map(interned, findings)), printed=packed)
    return structs.replace(evidence, reading=reading)


def _masked(message: str) -> str:
    """With `<address>`, `<tmp>` and the like, if it has anything that they stand for."""
    compares = is_comparison(message)
    steady = "\n".join(masked(line, compares) for line in message.split("\n"))
    return steady if steady.count("<") > message.count("<") else message


def as_printed(reading: Reading, finding: Finding) -> Finding:
    """One of the reading's findings, in the words of its own log."""
    if reading.printed and not finding.line and (own := _printed(reading.printed).get(finding.signature[:_NAMED_BY])):
        return structs.replace(finding, message=own[0], excerpt=own[1])
    return finding


@lru_cache(maxsize=4)
def _printed(packed: bytes) -> Mapping[str, Printed]:
    return msgspec.json.decode(zlib.decompress(packed), type=dict[str, Printed])


def with_subject(finding: Finding) -> str:
    subject = finding.test or finding.file
    return f"{subject} - {finding.message}" if subject else finding.message


def own_lines(finding: Finding) -> list[str]:
    """People paste the line from the log. Its neighbours there may belong to other findings."""
    ending = f" {with_subject(finding)}"
    return [line for line in finding.excerpt.splitlines() if line.endswith(ending)]
