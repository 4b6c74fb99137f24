"""Bounds on how many findings one task holds, whatever fails."""

from msgspec import structs

from bot.model.findings import Finding
from bot.model.jobs import Evidence, Job

FEW = 100  # a job with no more findings than this is always kept whole
FIRST_KEPT = 20
TOO_MANY_IN_ALL = "it and the other jobs name too many failures to compare"
LEFT_OUT = "the history holds too many failures to compare"


class Room:
    """Counts the findings of large jobs. Jobs share an equal finding, so only a different one takes much memory."""

    def __init__(self, most: int, most_different: int) -> None:
        self._left, self._most_different = most, most_different
        self._different: set[Finding] = set()

    @property
    def is_full(self) -> bool:
        return self._left <= 0 or len(self._different) >= self._most_different

    def take(self, evidence: Evidence) -> None:
        if len(findings := evidence.reading.findings) > FEW:
            self._left -= len(findings)
            self._different.update(findings)

    def fitted(self, evidence: Evidence) -> Evidence:
        """Once the room is full, a large job keeps its first findings and gets a gap."""
        reading = evidence.reading
        if not self.is_full or len(reading.findings) <= FEW:
            return evidence
        first = reading.findings[:FIRST_KEPT]
        cut = structs.replace(reading, findings=first, gap=TOO_MANY_IN_ALL, unnamed=0, printed=b"")
        return structs.replace(evidence, reading=cut)


def is_left_out(job: Job) -> bool:
    """Whether it is stored with findings for which there was no room."""
    return job.evidence is not None and job.evidence.reading.gap == LEFT_OUT
