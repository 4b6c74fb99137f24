"""Following a CI runner from step to step, and keeping what the failed steps say."""

import re
from itertools import islice

from msgspec.structs import replace

from bot.findings.conclude import RUNNER_RANK, conclude
from bot.findings.error_lines import MAX_LINES, TOO_MANY_ERRORS, StepText, bounded
from bot.findings.general import errors_in_passing_step
from bot.findings.headlines import headline_of
from bot.findings.lines import Line
from bot.findings.mentions import mention_of
from bot.findings.messages import count_alike, with_messages
from bot.findings.phrases import is_generic, kind_by_wording
from bot.findings.rulebook import Rule
from bot.findings.step import MAX_MENTIONS, TOO_MANY, Step
from bot.model.findings import ErrorLine, Finding, Reading, TestedMerge

MAX_FAILED_STEPS = 25  # real jobs have a few; each costs as much as scanning 100 kB

_RUN, _END_GROUP = "##[group]Run ", "##[endgroup]"
_CLEAN_UP = ("Post job cleanup.", "Cleaning up orphan processes")
# Azure Pipelines starts a step with a line, and Travis CI ends one.
_OTHER_STEP = re.compile(r'##\[section\]Starting: |The command ".*" (?:failed and )?exited with (\d+)')
_MERGE = re.compile(r"HEAD is now at [0-9a-f]+ Merge ([0-9a-f]{7,64}) into ([0-9a-f]{7,64})$")
_MARKS = [re.escape(mark) for mark in (_RUN, _END_GROUP, *_CLEAN_UP, "##[error]", "HEAD is now at ")]
RUNNER_LINE = "|".join([*_MARKS, _OTHER_STEP.pattern])

_EXIT_CODE = re.compile(r"Process completed with exit code (-?\d+)")
# `timeout`'s own, 128 plus a signal, and Windows's for a crash.
_KILLED = re.compile(r"124|13[0-9]|14[13]|-\d{2,}|\d{10}")
_ACTION = re.compile(r"[\w./-]+@[\w./-]+")
_CHECKOUT = re.compile(r"[\w.-]+/checkout@")
_ANNOTATION = Rule(match="", role="hint", rank=3)


class JobReader:
    def __init__(self, passing: bool = False) -> None:
        self.step = Step(0, passing)
        self._passing = passing
        self.gap: str | None = None
        self.is_past_limit = False  # more than MAX_FAILED_STEPS failed, so later steps are not read
        self._in_header = False  # where the runner echoes a step's script and inputs
        self._has_steps = self._cleaning_up = self._in_opening_checkout = False
        self._checkouts = self._failed_steps = self._silent_steps = 0
        self._tested: TestedMerge | None = None
        self._with_gaps: list[Reading] = []
        self._findings: dict[str, Finding] = {}
        self._flaky: dict[str, None] = {}
        self._weights: dict[str, int] = {}  # by signature: how likely the finding's step is to be the cause
        self._error_lines: tuple[ErrorLine, ...] = ()
        self._digests: dict[str, None] = {}  # of a passing run's lines that name an error
        self._last_words: str | None = None
        self._only_causes: set[str] = set()  # the signatures of steps in which no known tool reported
        self._taken = 0
        self._reached_clean_up = False
        self._suspect: tuple[Step, int] | None = None  # the last step that named failures and yet passed

    @property
    def held(self) -> int:
        return len(self._findings) + len(self.step.mentions) + len(self.step.asides)

    def is_boundary(self, line: Line) -> bool:
        if self._in_header:
            return line.text == _END_GROUP
        if line.text.startswith(_RUN):
            return _is_header(line)
        return line.text in _CLEAN_UP or bool(_OTHER_STEP.match(line.text))

    def next_step(self, line: Line) -> None:
        if self._in_header:
            self._in_header = False
            self.step.drop_tail()
            self.step.text = StepText(self._passing)
            return
        if (other := _OTHER_STEP.match(line.text)) and other[1] not in (None, "0"):
            self.step.failed, self.step.exit_line = True, line.text
        self._close(line.number)
        self.step = Step(line.offset, self._passing)
        self._has_steps = True
        self._in_header = line.text.startswith(_RUN)
        self._cleaning_up = line.text in _CLEAN_UP
        self._reached_clean_up |= self._cleaning_up
        checkout = bool(_CHECKOUT.match(line.text, len(_RUN)))
        self._checkouts += checkout
        # A job may check out a tool first. Any other step after a checkout could print what looks like one.
        self._in_opening_checkout = checkout and (self._checkouts == 1 or self._in_opening_checkout)

    def read_runner(self, line: Line) -> bool:
        """Take in the runner's own lines. Return whether the line is dealt with."""
        if self._in_opening_checkout and (merge := _MERGE.match(line.text)):
            self._tested = TestedMerge(head=merge[1], base=merge[2])
        if not line.marked:
            return self._in_header or line.text == _END_GROUP
        self._in_header = False
        self.step.failed = True
        if exited := _EXIT_CODE.match(line.text):
            if _KILLED.fullmatch(exited[1]):
                self.step.note_gap(f"the step was killed (exit code {exited[1]})")
        elif line.text.startswith("The operation was canceled"):
            self.step.note_gap("the job was cancelled before its end")
        else:
            return False
        self.step.exit_line = line.text
        self.step.claimed.append(line.number)
        return True

    def annotate(self, line: Line) -> None:
        """Take in an error that the runner marked and no tool's rule knows."""
        if is_generic(line.text):
            self.step.exit_line = self.step.exit_line or line.text
            return
        rule = _ANNOTATION
        if (kind := kind_by_wording(line.text, "other")) != "other":
            rule = replace(rule, kind=kind, rank=RUNNER_RANK)
        if kind == "timeout":
            self.step.note_gap("the job ran out of time")
        self.step.add(mention_of(rule, line, {}))

    def finish(self, end: int, gap: str | None) -> Reading:
        unended = not self._failed_steps or bool(self.step.mentions and not self._cleaning_up)
        if (self.step.failed or unended) and not self.is_past_limit:
            self._take(self.step, end)
        if self._has_steps and unended and not self.step.exit_line:
            gap = gap or "the log ends before the job does"
        if self._suspect and self._silent_steps:
            # A step that only says "exit 1" may be reporting on one that was allowed to fail.
            self._take(*self._suspect)
        if self._silent_steps and self._findings:
            gap = gap or "a step failed without saying why"
        gaps = [*(reading.gap for reading in self._with_gaps), *filter(None, (self.gap, gap))]
        failing = {finding.test for finding in self._findings.values()}
        findings = self._ordered_findings()
        first = findings[0] if findings else None
        return Reading(
            findings=findings,
            gap=gaps[0] if gaps else None,
            headline=headline_of(first.test or first.file, first.message) if first else self._last_words,
            last_words=self._last_words if findings else None,
            error_lines=self._error_lines[:MAX_LINES],
            flaky=tuple(test for test in self._flaky if test not in failing),
            tested=self._tested,
            unnamed=self._with_gaps[0].unnamed if len(gaps) == len(self._with_gaps) == 1 else 0,
        )

    def finish_passing(self) -> Reading:
        self._take_passing()
        is_cut = not self._reached_clean_up if self._has_steps else not any(self.step.tail)
        gap = self.gap or ("the log ends before the job does" if is_cut else None)
        return Reading(gap=gap, tested=self._tested, error_lines=() if gap else tuple(map(ErrorLine, self._digests)))

    def _take_passing(self) -> None:
        for digest in () if self.gap else errors_in_passing_step(self.step):
            self._digests[digest] = None
            if len(self._digests) > 2 * MAX_LINES:  # a line has two digests: alone, and with the list under it
                break
        if self.step.text.is_cut or len(self._digests) > 2 * MAX_LINES:
            self.gap = TOO_MANY_ERRORS

    def _close(self, end: int) -> None:
        if self._passing:
            self._take_passing()
            return
        self._failed_steps += self.step.failed
        if not self.step.failed:
            self._suspect = (self.step, end) if self.step.mentions else self._suspect
            self._flaky |= dict.fromkeys(islice(self.step.flaky, max(MAX_MENTIONS - len(self._flaky), 0)))
        elif self._failed_steps <= MAX_FAILED_STEPS:
            self._take(self.step, end)
        else:
            self.gap = f"more than {MAX_FAILED_STEPS} steps failed"
            self.is_past_limit = True

    def _take(self, step: Step, end: int) -> None:
        reading = conclude(step, end)
        if reading.gap:
            self._with_gaps.append(replace(reading, findings=()))
        self._silent_steps += not reading.findings
        for finding in reading.findings:
            if earlier := self._findings.get(finding.signature):
                both = replace(earlier, places=earlier.places + finding.places)
                self._findings[finding.signature] = with_messages(both, earlier.messages + finding.messages)
            elif len(self._findings) < MAX_MENTIONS:
                self._findings[finding.signature] = finding
            else:
                self.gap = TOO_MANY
        self._flaky |= dict.fromkeys(reading.flaky)
        # Later steps mostly fail because of the first. But a step can show errors and pass, or be allowed to fail.
        ended_badly = bool(step.exit_line) or any(end - mention.line < 10 for mention in step.mentions)
        for finding in reading.findings:
            self._weights.setdefault(finding.signature, 2 * ended_badly + bool(step.last_known))
        self._last_words = self._last_words or reading.headline
        self._error_lines = bounded([*self._error_lines, *reading.error_lines])
        if len(self._error_lines) > MAX_LINES:
            self.gap = self.gap or TOO_MANY_ERRORS
        self._taken += 1
        if all(finding.line_digest for finding in reading.findings):
            self._only_causes.update(finding.signature for finding in reading.findings)

    def _ordered_findings(self) -> tuple[Finding, ...]:
        findings = sorted(self._findings.values(), key=lambda finding: -self._weights[finding.signature])
        if self._taken > 1:
            # Without a digest these cannot be dropped as noise. They are all that shows that their step failed too.
            findings = [
                replace(each, line_digest="") if each.signature in self._only_causes else each for each in findings
            ]
        return count_alike(findings)


def _is_header(line: Line) -> bool:
    """Whether the runner opened this group: a script can name its own "Run tests" too."""
    title = line.text.removeprefix(_RUN).strip()
    if _ACTION.fullmatch(title):
        return True
    for index, text in enumerate(islice(line.following(), 100)):
        if index == 0 and text.strip() in (title, _END_GROUP, "with:", "env:"):
            return True
        if text == _END_GROUP or text.startswith("shell: "):
            return "{0}" in text
    return False
