"""The lines of a log, without colours, timestamps and the prefixes that wrappers add."""

import re
from collections.abc import Iterator
from functools import lru_cache

MAX_LINE = 1 << 20  # bytes; a longer line is cut
MAX_TEXT = 4000  # characters of a line from which a rule takes its groups
REACH = 1 << 16  # bytes before and after a line in which a rule looks for the rest of a failure
_EXCERPT, _PAGE = 1600, 400  # bytes
ERROR_MARK = "##[error]"

_TIME = "(?:\ufeff|)" r"\d{4}-\d\d-\d\dT[\d:.]+Z ?"
TIMESTAMP = rf"(?:{_TIME}|[^\t]+\t[^\t]+\t{_TIME})"  # `gh run view --log` puts the job and the step first
_TASK = (
    r"(?:test|build|lint|check|type-?check|types|e2e|ci|compile|format|generate|tsc|eslint|coverage|verify|validate)"
    r"(?:[:-][\w:-]+)?"
)
_WRAPPERS = (
    r"(?:#\d+ )?\d+\.\d{1,3} ",  # BuildKit
    r"[a-z][\w.-]*[-_]\d+ +\| ",  # Compose
    r" *\[(?:junit|junitlauncher|javac|java|exec|testng|javadoc)\] ",  # Ant
    rf"[@a-z][\w@/.-]*:{_TASK}: |@[\w.-]+/[\w.-]+:[a-z][\w:-]*: ",  # Turborepo
    rf"[\w.-]+/[\w./-]+ {_TASK}: ",  # pnpm
    rf"\[(?:\d|{_TASK})\] ",  # concurrently
    r"(?:➤ YN0000: )?\[@?[\w.]+[/-][\w./-]+\]: ",  # Yarn
    r"@[\w.-]+/[\w.-]+: ",  # Lerna
    r"\[(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?Z?\] ",  # Jenkins, TeamCity, gulp
    r"\d\d:\d\d:\d\d ",  # Jenkins
    r"\d\d[OE][ +]",  # GitLab's stream number
    r"\[rank\d+\]: ?",  # torchrun
    r" *\d+>",  # MSBuild's node number
)
_WRAPPER = "|".join(_WRAPPERS)
# Python tries an empty alternative faster than a `?`.
AFTER_TIMESTAMP = rf"(?:##\[error\]|)(?:(?:{_WRAPPER})(?:{_WRAPPER}|)|)"

_PREFIX = re.compile(f"(?:{TIMESTAMP}|){AFTER_TIMESTAMP}".replace(r"]+\t", r"]++\t"), re.ASCII)  # RE2 has no `++`
_STEP_ENDS = ("Process completed with exit code", "Post job cleanup.")
_NEXT_STEP, _RUNNER = ("##[group]Run ", *_STEP_ENDS), ("##[", *_STEP_ENDS)
_TIMESTAMP = re.compile(TIMESTAMP, re.ASCII)
_COLOUR = re.compile(
    rb"\x1b(?:\[[0-9;]*+m(?:\x1b\[[0-9;]*+m)*+|\[[0-9;?]*[A-Za-z]|\(B|\]8;[^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|_bk;t=\d+\x07)"
)
_SPELLED_COLOUR = re.compile(rb"\^\[\[[0-9;]*[mK]")


def plain(data: bytes) -> bytes:
    """Drop colour codes and null bytes, and end every line with a line feed alone."""
    data = data.replace(b"\0", b"") if b"\0" in data else data
    data = _without(_SPELLED_COLOUR, b"^[[", _without(_COLOUR, b"\x1b", data))
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _without(code: re.Pattern[bytes], opening: bytes, data: bytes) -> bytes:
    # Looking for one byte is many times faster than a pattern, so the pattern only sees the lines after one.
    view = memoryview(data)
    pieces: list[bytes | memoryview] = []
    done = end = 0
    while (start := data.find(opening[0], end)) >= 0:
        end = data.find(b"\n", start + 2000) + 1 or len(data)
        if data.find(opening, start, end) < 0:
            continue
        cleaned, count = code.subn(b"", data[start:end])
        if count:
            pieces += [view[done:start], cleaned]
            done = end
    return b"".join([*pieces, view[done:]]) if pieces else data


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")  # messages that differ only in such bytes stay different


def bare(line: str) -> str:
    """A line as its tool printed it."""
    prefix = _PREFIX.match(line)
    return line[prefix.end() if prefix else 0 :].rstrip()


def unstamped(line: str) -> str:
    stamp = _TIMESTAMP.match(line)
    return line[stamp.end() :] if stamp else line


class Pages(dict[int, bytes]):
    """A buffer in small pieces, by their start. The excerpts of neighbouring failures overlap, and share them."""

    def __init__(self, buffer: bytes) -> None:
        self._buffer = buffer

    def __missing__(self, start: int) -> bytes:
        return self.setdefault(start, self._buffer[start : start + _PAGE])


Inputs = tuple[int, tuple[bytes, ...]]  # where a line starts in the first piece, and the pieces


class Line:
    """A line in a buffer of whole lines, from which its neighbours can be read."""

    __slots__ = ("_buffer", "_pages", "end", "looked", "marked", "number", "offset", "start", "text", "whole")

    def __init__(self, buffer: bytes, start: int, number: int, origin: int = 0, pages: Pages | None = None) -> None:
        self._buffer, self._pages = buffer, pages
        self.start = start
        self.end = buffer.index(b"\n", start)
        self.number = number
        self.offset = origin + start  # in the log, where the buffer begins at `origin`
        self.looked = 0  # at how many of its neighbours
        self.whole = decoded(buffer[start : self.end])
        prefix = found[0] if (found := _PREFIX.match(self.whole)) else ""
        self.text = self.whole[len(prefix) :].rstrip()
        self.marked = ERROR_MARK in prefix  # the runner shows it as an error

    def following(self) -> Iterator[str]:
        """The next lines, up to the runner's next word on the step."""
        start = self.end + 1
        while (end := self._buffer.find(b"\n", start, self.end + REACH)) >= 0:
            text = bare(decoded(self._buffer[start:end]))[:MAX_TEXT]
            if text.startswith(_NEXT_STEP):
                return
            self.looked += 1
            yield text
            start = end + 1

    def preceding(self) -> Iterator[str]:
        """The earlier lines, nearest first."""
        end = self.start - 1
        while end >= 0 and self.start - (start := self._buffer.rfind(b"\n", 0, end) + 1) < REACH:
            self.looked += 1
            yield bare(decoded(self._buffer[start:end]))[:MAX_TEXT]
            end = start - 1

    def since(self, offset: int) -> bytes:
        """The whole lines before this one, from an offset in the log if that is within reach."""
        start = self.start - min(self.offset - offset, REACH)
        return self._buffer[self._buffer.rfind(b"\n", 0, start) + 1 : self.start]

    def detached(self) -> "Line":
        """The line without its neighbours, which holds on to no buffer."""
        return Line(self._buffer[self.start : self.end + 1], 0, self.number)

    def inputs(self) -> Inputs:
        """The bytes from which `excerpt` makes a few lines, should this one turn out to matter."""
        if self._pages is None:
            return 0, (self._buffer[self.start : self.start + _EXCERPT],)
        skipped = self.start % _PAGE
        return skipped, tuple(map(self._pages.__getitem__, range(self.start - skipped, self.start + _EXCERPT, _PAGE)))


_bare_again = lru_cache(maxsize=64)(bare)  # the excerpts of neighbouring failures overlap


def excerpt(inputs: Inputs) -> str:
    start, pieces = inputs
    whole = decoded(b"".join(pieces)[start : start + _EXCERPT]).split("\n", 12)
    lines: list[str] = []
    for line in whole[:-1] or whole:
        text = _bare_again(line)
        if lines and text.startswith(_RUNNER):
            break
        lines.append(text)
    return "\n".join(lines).rstrip()
