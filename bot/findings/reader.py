"""Reading a log as it arrives, in bounded memory."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.config.schema import LogRule
from bot.findings import activity, rulebook, versions
from bot.findings.custom import CustomRules
from bot.findings.error_lines import HELD
from bot.findings.general import read_strays
from bot.findings.job import RUNNER_LINE, JobReader
from bot.findings.lines import MAX_LINE, REACH, Line, Pages, plain
from bot.findings.step import TOO_LONG, TOO_MANY
from bot.model.findings import Reading

_BLOCK = 1 << 19
_BATCH = 1000  # lines
_MANY = 500  # mentions and findings

# How many neighbouring lines the rules may read, so that no log takes time out of proportion to its length.
_LOOKS, _LOOKS_PER_LINE = 300_000, 10


class _Matches(NamedTuple):
    """The patterns that match one line, each kind in the order in which it is tried."""

    rules: list[rulebook.Rule]
    signs: list[activity.ToolSign]
    forms: list[versions.Form]


class _Patterns:
    """All that is looked for in every step. One automaton finds the lines, and another tells what each one is."""

    def __init__(self, with_versions: bool) -> None:
        rules = [rule for rule in rulebook.load() if not (rule.is_general or rule.is_auxiliary)]
        signs, forms = activity.signs(), versions.FORMS if with_versions else ()
        self._kinds = [*rules, *signs, *forms]
        everything = rules + [rulebook.Rule(match=each.sign.match, seek=each.sign.seek) for each in signs]
        everything += [rulebook.Rule(match=form.opening) for form in forms]
        self.starts = rulebook.Scanner(everything, RUNNER_LINE).starts
        self._indexes = rulebook.AnyOf(map(rulebook.for_re2, everything), from_start=True).matching
        self._matches = lru_cache(maxsize=4096)(self._by_kind)  # few combinations occur

    def matching(self, text: str) -> _Matches:
        return self._matches(*self._indexes(text))

    def _by_kind(self, *indexes: int) -> _Matches:
        found = [self._kinds[index] for index in indexes]
        return _Matches(
            [each for each in found if isinstance(each, rulebook.Rule)],
            [each for each in found if isinstance(each, activity.ToolSign)],
            [each for each in found if isinstance(each, versions.Form)],
        )


_patterns = cache(_Patterns)


def read_log(data: bytes, rules: Sequence[LogRule] = (), passing: bool = False) -> Reading:
    reader = LogReader(rules, passing)
    reader.feed(data)
    return reader.finish()


class LogReader:
    """Reads one log from chunks cut anywhere. It is slow work: keep it off the event loop."""

    def __init__(self, rules: Sequence[LogRule] = (), passing: bool = False, with_versions: bool = True) -> None:
        self._passing = passing
        self._activity = activity.ActivityTracker()
        self._versions = versions.VersionTracker()
        self._custom = CustomRules(() if passing else rules)
        self._patterns = _patterns(with_versions)
        self._job = JobReader(passing)
        self._pending: list[bytes] = []  # what has arrived and is not in the buffer yet
        self._arrived = 0  # bytes, since the buffer was last filled
        self._skipping = False  # the rest of a line that is too long is being dropped
        self._buffer = b""  # whole lines: some that were read, then those from `_position` on
        self._position = 0
        self._origin = 0  # where in the log the buffer begins
        self._number = 1
        self._looked = 0

    @property
    def holds_many(self) -> bool:
        """Whether the log so far names so many failures that several such readers would fill the memory."""
        return self._job.held > _MANY

    def feed(self, chunk: bytes) -> None:
        for start in range(0, len(chunk), _BLOCK):
            piece = chunk[start : start + _BLOCK]
            if self._skipping:
                _, newline, rest = piece.partition(b"\n")
                piece, self._skipping = newline + rest, not newline
            if piece:
                self._pending.append(piece)
                self._arrived += len(piece)
            if self._arrived >= _BLOCK:
                waiting = self._job.step.waiting
                if waiting and self._origin - waiting[0][0].offset > HELD:
                    read_strays(self._job.step)
                self._take_lines()

    def finish(self) -> Reading:
        if self._pending and not self._pending[-1].endswith(b"\n"):
            self._pending.append(b"\n")
        self._take_lines()
        self._read(len(self._buffer))
        job = self._job
        reading = job.finish_passing() if self._passing else job.finish(self._number, self._custom.gap)
        ran = self._activity.finish(job.step.failed, reading.findings)
        return replace(reading, activity=ran, versions=self._versions.finish())

    def _take_lines(self) -> None:
        data = b"".join(self._pending)
        first = data.find(b"\n")
        if (first if first >= 0 else len(data)) > MAX_LINE:
            data = data[:MAX_LINE] + (data[first:] if first >= 0 else b"")
            self._skipping = first < 0
            self._job.gap = TOO_LONG
        end = data.rfind(b"\n") + 1
        self._pending, self._arrived = [data[end:]] if end < len(data) else [], 0
        if not end:
            return
        lines = data[:end] if self._buffer else data[:end].removeprefix(BOM_UTF8)
        kept = self._buffer.rfind(b"\n", 0, max(self._position - REACH, 0)) + 1
        self._buffer = self._buffer[kept:] + plain(lines)
        self._position -= kept
        self._origin += kept
        self._read(self._buffer.rfind(b"\n", 0, max(len(self._buffer) - REACH, 0)) + 1)

    def _read(self, end: int) -> None:
        buffer, job = self._buffer, self._job
        if end <= self._position:
            return
        custom = set(self._custom.starts(buffer, self._position, end))
        view, kept = memoryview(buffer), self._position
        step_start, step_number = self._position, self._number
        versions_end = 0
        for line, (rules, signs, forms) in self._matched(custom, end):
            start = line.start
            if start < versions_end and start not in custom:
                continue
            if job.is_boundary(line):
                job.step.keep(view[kept:start])
                step = job.step
                step.text.keep(view[step_start:start], step_number)
                step_start, step_number = line.end + 1, line.number + 1
                job.next_step(line)
                if job.step is not step:
                    self._activity.end_step(step.failed, line)
                kept = line.end + 1
            elif not job.read_runner(line) and not job.is_past_limit:
                if signs:
                    self._activity.read(line, signs)
                versions_end = self._versions.read(line, forms, buffer) if forms else 0
                if not self._passing and (rules or line.marked or start in custom):
                    self._apply_rules(line, rules, start in custom)
                if job.step.last_known >= line.number:
                    job.step.drop_tail()
                    kept = start
        job.step.keep(view[kept:end])
        job.step.text.keep(view[step_start:end], step_number)
        self._advance(end)

    def _matched(self, custom: set[int], end: int) -> Iterator[tuple[Line, _Matches]]:
        """The lines that some pattern matches. Matching many in a row keeps RE2's states in the processor's cache."""
        starts = sorted(custom.union(self._patterns.starts(self._buffer, self._position, end)))
        pages = Pages(self._buffer)
        for at in range(0, len(starts), _BATCH):
            batch = starts[at : at + _BATCH]
            lines = [Line(self._buffer, start, self._advance(start), self._origin, pages) for start in batch]
            yield from [(line, self._patterns.matching(line.text)) for line in lines]

    def _advance(self, position: int) -> int:
        """Move on to the start of a line, and return its number."""
        self._number += self._buffer.count(b"\n", self._position, position)
        self._position = position
        return self._number

    def _apply_rules(self, line: Line, rules: list[rulebook.Rule], is_custom: bool) -> None:
        step = self._job.step
        if self._looked > _LOOKS + _LOOKS_PER_LINE * line.number:
            step.note_gap(TOO_MANY)
            return
        if is_custom and (mention := self._custom.mention(line)):
            step.add(mention)
            step.last_known = line.number
            # A count or a crash on the same line still matters.
            step.read(line, [rule for rule in rules if rule.gap or not rule.is_mention])
        elif not step.read(line, rules) and line.marked:
            self._job.annotate(line)
        self._looked += line.looked
