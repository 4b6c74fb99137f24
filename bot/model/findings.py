"""What went wrong in a job."""

import sys
from typing import Literal, TypeVar
from weakref import ref

from msgspec import Struct, structs

from bot.model.tools import Activity
from bot.model.versions import Version

Kind = Literal["test", "build", "lint", "infra", "timeout", "other"]


class Message(Struct, frozen=True, omit_defaults=True, cache_hash=True, gc=False):
    """One thing that a failure says, taken apart for comparing. Text is kept as digests."""

    words: str  # the subject, and the first line without its values
    values: str  # all the text but its durations
    form: str = ""  # the same without its numbers, if it has any
    first_line: str = ""  # if there are more lines
    numbers: tuple[float, ...] = ()
    durations: tuple[float, ...] = ()  # in seconds
    path: str = ""
    lines: tuple[int, ...] = ()  # of the failing statement and its callers, or of each place of a linter's message
    statement: str = ""
    is_empty: bool = False  # it says only that something is wrong, like "would reformat"


class Finding(Struct, frozen=True, cache_hash=True, weakref=True):
    kind: Kind
    message: str
    signature: str  # equal for the same failure in another run
    test: str | None = None
    file: str | None = None  # as the tool printed it, less the checkout directory
    line: int | None = None  # in the log
    places: int = 1  # how often a compiler or linter message stands in its file
    excerpt: str = ""  # the lines of the log around it
    is_wrapper: bool = False  # a target that may hold many checks, and gives no message
    messages: tuple[Message, ...] = ()  # a test that goes on after a failed check has several
    alike: int = 1  # how many findings of the job have its key
    line_digest: str = ""  # if no tool's rule knows it, so that it may be a line that passing runs print too
    libraries: tuple[str, ...] = ()  # the folders of installed packages in a test's trace

    @property
    def key(self) -> str:
        """The subject and the words, without the place and the values.

        Findings that compare as other than different have one key, unless one lacks some of the other's messages.
        """
        if len(self.messages) == 1:
            return self.messages[0].words
        return min((message.words for message in self.messages), default=self.signature)


T = TypeVar("T", Finding, Message)
# A reference is its own key, and equals any other to an equal finding.
_in_memory: dict[ref[Finding], ref[Finding]] = {}


def interned(finding: Finding) -> Finding:
    """The one copy that all jobs with an equal finding share. One that differs a little still shares its texts."""
    if (known := _in_memory.get(ref(finding))) and (copy := known()):
        return copy
    messages = tuple(_sharing(message, "words", "form", "path", "statement") for message in finding.messages)
    copy = _sharing(structs.replace(finding, messages=messages), "test", "file")
    reference = ref(copy, _forget)
    return _in_memory.setdefault(reference, reference)() or copy


def _forget(reference: ref[Finding]) -> None:
    _in_memory.pop(reference, None)


def _sharing(value: T, *texts: str) -> T:
    return structs.replace(value, **{name: sys.intern(text) for name in texts if (text := getattr(value, name))})


def without_excerpt(finding: Finding) -> Finding:
    return interned(structs.replace(finding, excerpt="")) if finding.excerpt else finding


class ErrorLine(Struct, frozen=True, array_like=True):
    """A line of a log that names an error and belongs to no finding."""

    digest: str
    line: int = 0
    text: str = ""


class TestedMerge(Struct, frozen=True):
    """The two commits that the checkout step says it merged."""

    head: str
    base: str


class Reading(Struct, frozen=True, cache_hash=True, weakref=True):
    """All that a log, a test report or a check's annotations say about a job."""

    findings: tuple[Finding, ...] = ()
    # Why there may be more than was found. A reading with a gap never excuses a job.
    gap: str | None = None
    headline: str | None = None  # the first finding or, with none, the last words
    flaky: tuple[str, ...] = ()  # tests that failed, then passed
    tested: TestedMerge | None = None
    unnamed: int = 0  # failures that a tool counted and the log does not name, if that is the only gap
    activity: Activity = Activity()
    error_lines: tuple[ErrorLine, ...] = ()  # of the failed steps, or of every step of a passing run
    last_words: str | None = None  # the headline, should every finding turn out to be noise
    versions: tuple[Version, ...] = ()
    packed: bytes = b""  # stands for many findings, only within the database
    printed: bytes = b""  # compressed: the messages that its findings hold only in masked form


class Annotation(Struct, frozen=True):
    """A failure-level annotation on a check run."""

    message: str
    title: str = ""
    path: str = ""
