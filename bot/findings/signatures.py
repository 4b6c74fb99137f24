"""Names and messages without what varies between runs."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from bot.findings.rulebook import AnyOf, pattern

Name = tuple[str, ...]

_NAME_PART = re.compile(r"\b(?!py\b)\w+")
_CHECKOUT = (
    r"(?:file:/*)?(?:\b[A-Za-z]:)?(?<![\w.])(?:"
    r"(?:/[\w.-]+){0,6}?/(?:_work|__w|work|a)/([\w.-]+)/\1"
    r"|/github/workspace|/var/lib/jenkins/workspace|/home/circleci/project|/home/travis/build/[\w.-]+/[\w.-]+"
    r")/"
)
_UNIT = r"(?:(?:[num]|µ|μ)?s|secs?|seconds?|milliseconds?|millis|mins?|minutes?)"
_TEMPORARY = (
    r"(?:(?<![\w.])(?:/private)?(?:/tmp|/var/tmp|/dev/shm|/var/folders/[\w+-]+/[\w+-]+/T)|/_temp|/Local/Temp)"
    r"/[^\s'\"`:,;)\]>]*"
)


def _temporary(path: re.Match[str]) -> str:
    # Projects get built in temporary directories, and there a source file's name tells failures apart.
    name = path[0].rpartition("/")[2]
    return "<tmp>/" + (name if re.fullmatch(r"(?!tmp|cc)[A-Za-z_-]+\.[a-z]+", name) else "")


_SOURCE = r"(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kts?|scala|cs|fs|[ch](?:pp|xx|c|h)?|swift|exs?|dart|lua|pl|sh)"
_LINE_NUMBER = r"(?::\d+(?::\d+)?\b|\(\d+(?:,\d+)*\)|:\[\d+,\d+\]|(?::|\"?, | on )line \d+)"
_TIME_OF_DAY = r"[T _]\d\d[:-]\d\d[:-]\d\d"
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d)?"
_HOST = r"(localhost|\b\d{1,3}(?:\.\d{1,3}){3}|\[::1?\]|::1)(?::|', )"
DURATION = rf"(?<![\w.])(?:\d{{1,9}}h)?(?:\d{{1,9}}m ?)?\d{{1,15}}(?:\.\d{{1,20}})? ?{_UNIT}\b"
_COMPARISON = r"assert|expect|\b(?:actual|received|got|want|equal)| [=!]==? |^(?:left|right):|^[-+]"

# An identifier keeps its numbers, but for these.
_VARYING_ANYWHERE = (
    (r"(?i)(?:(?<=\bat )|(?<=address ))0x[0-9a-f]+\b", "<address>"),
    (r"(?i)\b0x(?:(?:0000)?[0-9a-f]{9,12}|(?:7[ef]|5[56])[0-9a-f]{6})\b", "<address>"),
    (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "<uuid>"),
    (r"(?<=[\w;])@[0-9a-f]{5,8}\b(?!\.\w)", "@<address>"),
)
_VARYING_IN_MESSAGES = (
    (r"\.\.\.(?:0?x)?[0-9a-f]{4,16}(?=>)", "...<address>"),  # as pytest shortens one
    (r"(?:(?<= at )|(?<=:))0x[0-9a-f]{1,16}(?=\.\.\.)", "<address>"),
    # A clock cannot have shown an earlier year, and a fixed date seldom has fractions of a second.
    (rf"\b20(?:2[5-9]|[3-9]\d)[-/]\d\d[-/]\d\d{_TIME_OF_DAY}(?:[.,]\d+)?{_ZONE}", "<time>"),
    (rf"\b(?:\d{{4}}[-/]\d\d[-/]\d\d[T _])?\d\d:\d\d:\d\d[.,]0*[1-9]\d*{_ZONE}", "<time>"),
    (r"\b1(?:7[4-9]|[89]\d)\d{7}(?:\d{3}){0,3}(?:\.\d+)?\b", "<time>"),
    (rf"{_HOST}[3-6]\d{{4}}\b", r"\1:<port>"),
    (r"(?i)\b(pid|tid|process(?=\D{1,4}\d{3})|goroutine|thread|seed)(?: id)?[ =:#(-]{1,3}\d+", r"\1 <id>"),
    (r"(?i)\bport[ =:]{1,3}[3-6]\d{4}\b", "port <id>"),
    (r"(?<=' )\(\d+\)(?= panicked)", "<id>"),
    (r"==\d+==|\[?\bgw\d+\]?|\bfv-az[\w-]+|\brunnervm\w+|\bi-0[0-9a-f]{16}\b|\bip(?:-\d+){4}", "<id>"),
    (rf"(\.{_SOURCE}){_LINE_NUMBER}", r"\1"),
    (r"^[ >]*\d+ +(?:\||│)", "|"),
)
# Where a test compares values, these may be the values.
_VARYING_IN_PROSE = (
    (rf"\b\d{{4}}[-/]\d\d[-/]\d\d{_TIME_OF_DAY}(?:[.,]\d+)?{_ZONE}", "<time>"),
    (r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{5,12} )?\d\d?:\d\d:\d\d(?:[.,]\d+)?\b", "<time>"),
    (r"\b1[67]\d{8}(?:\d{3}){0,3}\b", "<time>"),
    (rf"{_HOST}\d{{2,5}}\b", r"\1:<port>"),
    (r"(?i)\bport[ =:]{1,3}\d+", "port <id>"),
    (r"\b(?:10\.\d+|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.\d+\.\d+\b|(?<=IP: )[\d.]+", "<host>"),
    (rf"(\.[A-Za-z][\w+]{{0,6}}){_LINE_NUMBER}", r"\1"),
    (r"\b([Ll]ine|[Cc]olumn)[ :]+\d+", r"\1"),
    (r"\b(?=[a-f]*\d)(?=\d*[a-f])(?:[0-9a-f]{64}|[0-9a-f]{40})\b|(?<=-)[0-9a-f]{16}\b", "<hash>"),
    (r" [(\[]\d+(?:\.\d+)? ?m?s[)\]]$", ""),  # a tool's own timing
)
_VARYING: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (_CHECKOUT, ""),
    (_TEMPORARY, _temporary),
    *_VARYING_ANYWHERE,
    *_VARYING_IN_MESSAGES,
    *_VARYING_IN_PROSE,
)
_IN_PROSE = len(_VARYING)
_IN_COMPARISONS = _IN_PROSE - len(_VARYING_IN_PROSE)
_IN_NAMES = _IN_COMPARISONS - len(_VARYING_IN_MESSAGES)


@cache
def _candidates() -> AnyOf:
    """Tells which of the patterns may apply to a line. RE2 has no lookarounds, so it gets looser forms of them."""
    # What must stand before a match becomes part of it.
    sources = (source.replace("/\\1", "/[^/]+").replace("(?<=", "(?:") for source, _ in _VARYING)
    sources = (re.sub(r"\(\?<?[=!][^()]*\)", "", source) for source in sources)
    # Each step of a counted repeat is a state of its own, which RE2 would have to build.
    return AnyOf(re.sub(r"\{(\d+)(?:,\d+)?\}", lambda count: f"{{{min(int(count[1]), 7)},}}", each) for each in sources)


def _without_varying(text: str, count: int) -> str:
    # Spaces and backslashes may be the very difference that a test found.
    if count != _IN_COMPARISONS or ":\\" in text:
        text = " ".join(_forward_slashes(text).split())
    for index in _candidates().matching(text):
        if index < count:
            source, stand_in = _VARYING[index]
            text = pattern(source).sub(stand_in, text)
    return text


def _forward_slashes(text: str) -> str:
    return re.sub(r"\\+", "/", text) if "\\" in text else text


def without_checkout(text: str) -> str:
    is_likely = "work" in text or "/__w/" in text or "/a/" in text or "/home/" in text
    return pattern(_CHECKOUT).sub("", text) if is_likely else text


@lru_cache(maxsize=256)  # a tool names one file on many lines
def relative(path: str) -> str:
    """A path less the checkout directory."""
    return path and without_checkout(_forward_slashes(path)).removeprefix("./")


@lru_cache(maxsize=2048)
def normalized(text: str) -> str:
    """A line as it would stand in any run, even a slower one."""
    text = masked(text, False)
    return pattern(DURATION).sub("<duration>", text) if has_duration(text) else text


def has_duration(text: str) -> bool:
    """A quick check: true of every text with a duration, and of some without."""
    return bool(pattern(r"[0-9] ?[nmuµμs]").search(text))


@lru_cache(maxsize=2048)  # tools repeat a message, and each is needed twice: to group it and to sign it
def masked(text: str, compares: bool) -> str:
    """A line of a message without what the code cannot have caused. `compares`: the message shows a test's values."""
    return _without_varying(text.strip(), _IN_COMPARISONS if compares else _IN_PROSE)


def is_comparison(text: str) -> bool:
    return bool(pattern(_COMPARISON).search(text.lower()))


@lru_cache(maxsize=256)
def normalized_name(subject: str) -> str:
    return _without_varying(subject, _IN_NAMES)


def digest(*parts: str, size: int = 8) -> str:
    return hashlib.blake2b("\n".join(parts).encode("utf-8", "replace"), digest_size=size).hexdigest()


def name_parts(test: str) -> Name:
    """The words of a test's id, which stay the same however a tool joins them."""
    return tuple(_NAME_PART.findall(test))


def name_endings(test: str) -> Iterator[Name]:
    """The name, and the name without more and more of its package and class, which tools leave out."""
    parts = name_parts(test)
    return (parts[start:] for start in range(min(len(parts), 40)))
