"""Taking a failure's message apart into words and values, which is what two findings are compared by."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from bot.findings.locations import Location
from bot.findings.rulebook import pattern
from bot.findings.sets import with_sorted_sets
from bot.findings.signatures import DURATION, digest, has_duration, is_comparison, masked, normalized_name
from bot.model.findings import Finding, Message

MAX_MESSAGES = 50  # of one test; the rest are compared as a whole
_MAX_NUMBERS = 24  # of one message; the rest are compared as text

_NUMBER = r"(?<![\w.])(-?\d{1,15}(?:\.\d{1,20})?(?:[eE][+-]?\d{1,2})?)(?!\d|\.\d|x[0-9a-f])"
_QUOTED = r"""(?<!\w)[bru]?(?:'[^']*'|"[^"]*"|`[^`]*`)"""
_BRACKETED = r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<> ][^<>]*>"
_LITERAL = r"\b(?:[Tt]rue|[Ff]alse|None|null|nil|undefined|NaN|nan|inf|Infinity)\b|\b(?=[A-Za-z]*\d)\w+"
# What follows these is a value even without quotes.
_REPORTED = r"(?i)\b(got|want(?:ed)?|was|actual|received|expected(?=:))\b:? [^,;]*"
_DIGITS = r"(?<![A-Za-z_\d])-?\d[\d.]*"
_MEASURED = r"took|elapsed|after|within|time[d ]*out|budget|deadline|wait|slow|latency"
_SECONDS = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "ms": 1e-3, "mil": 1e-3, "min": 60.0, "m": 60.0, "h": 3600.0}
_NO_CONTENT = r"\?[ ^+-]*$|[ ^~]*$|Failure/Error: "  # markers under a line, and RSpec's copy of the statement
_HEADING = r"[\w:.]+:$|Test suite failed to run$|could not be loaded$"
_SAYS_NOTHING = (
    r"(?i)(?:(?:unformatted: file )?would (?:be )?reformat\w*|not formatted|imports are incorrectly sorted.*"
    r"|format: .*|failed|[\w.$]+ at \w+\.\w+(?::\d+)?|)$"
)


def signed(finding: Finding, lines: Sequence[str], location: Location | None = None) -> Finding:
    """The finding with its signature and comparable parts, from the lines of its one message."""
    return with_messages(finding, [message_of(finding, lines, location)])


def with_messages(finding: Finding, messages: Iterable[Message]) -> Finding:
    """The finding with these messages, each once, and their signature."""
    distinct: dict[object, Message] = {}
    for message in messages:
        key = (message.words, message.values, message.statement, message.path, message.lines)
        earlier = distinct.get(key)
        distinct[key] = message if not earlier or message.durations > earlier.durations else earlier
    kept = list(distinct.values())
    if len(kept) > MAX_MESSAGES:
        kept.sort(key=_identity)
        rest = digest(*map(_identity, kept[MAX_MESSAGES:]))
        kept[MAX_MESSAGES:] = [Message(digest(kept[0].words, "and more"), rest, rest)]
    return replace(finding, signature=digest(*sorted(set(map(_identity, kept))), size=16), messages=tuple(kept))


def _identity(message: Message) -> str:
    return message.words + message.values + message.statement


def message_of(finding: Finding, lines: Sequence[str], location: Location | None = None) -> Message:
    """One message of a finding, of which only the test and the file are read."""
    path, numbers_of_lines, statement = location or Location()
    is_test = bool(finding.test)
    lines = [line for line in lines if not pattern(_NO_CONTENT).match(line)]
    compares = (is_test or not finding.file) and any(map(is_comparison, lines))
    lines = with_sorted_sets([masked(line, compares) for line in lines])
    if len(lines) > 1 and pattern(_HEADING).match(lines[0]) and is_test:
        lines[:2] = [f"{lines[0]} {lines[1]}"]
    # pytest names the exception only for some values.
    first = lines[0].replace("AssertionError: assert ", "assert ", 1) if lines else ""
    # Parallel tools list files in any order.
    rest = lines[1:] if is_test else sorted(lines[1:])
    text, durations = _take_durations("\n".join([first, *rest]), compares)
    first = text.partition("\n")[0]
    pieces = pattern(_NUMBER).split(text, _MAX_NUMBERS)
    between, numbers = pieces[::2], pieces[1::2]
    words = _words(first) if is_test else pattern(_DIGITS).sub("#", first)
    return Message(
        words=digest(normalized_name(finding.test or finding.file or ""), words),
        values=digest(text),
        form=digest("#".join(between)) if numbers else "",
        first_line=digest(first) if rest else "",
        numbers=tuple(map(float, numbers)),
        durations=durations,
        path=path,
        lines=numbers_of_lines,
        statement=digest("".join(statement.split())) if statement else "",
        is_empty=not rest and bool(pattern(_SAYS_NOTHING).match(first)),
    )


def _words(line: str) -> str:
    """The first line of a test's message without its values."""
    line = pattern(_QUOTED).sub(" ", line[:1000])
    for _ in range(8):
        line, count = pattern(_BRACKETED).subn(" ", line)
        if not count:
            break
    line = pattern(_LITERAL).sub(" ", pattern(_REPORTED).sub(r"\1", line))
    if line.startswith("assert "):  # pytest prints the operands and nothing else
        return " ".join(["assert", *re.findall(r"(?<= )(?:[=!<>]=|[<>]|is|not|in)(?= )", line)])
    return " ".join(re.findall(r"\w+|[=!]=+", line))


def _take_durations(text: str, compares: bool) -> tuple[str, tuple[float, ...]]:
    """The text without its durations, and those in seconds."""
    if not has_duration(text):
        return text, ()
    seconds: list[float] = []
    # A test that compares "3 minutes" with "2 minutes" has measured nothing.
    may_be_text = compares and not pattern(_MEASURED).search(text.lower())

    def take(found: re.Match[str]) -> str:
        is_quoted = text[found.start() - 1 : found.start()] in ("'", '"')
        if len(seconds) == _MAX_NUMBERS or (
            may_be_text and (is_quoted or re.fullmatch(r"\d+ ?(?:s|min)\w*", found[0]))
        ):
            return found[0]
        parts = re.findall(r"([\d.]+) ?(ms|mil|min|\w)", found[0])
        seconds.append(sum(float(number) * _SECONDS.get(unit, 1.0) for number, unit in parts))
        return "<duration>"

    return pattern(DURATION).sub(take, text), tuple(seconds)


def count_alike(findings: Collection[Finding]) -> tuple[Finding, ...]:
    """Note in each of a job's findings how many of them differ from it only in their values."""
    counts = Counter(finding.key for finding in findings)
    return tuple(one if one.alike == (count := counts[one.key]) else replace(one, alike=count) for one in findings)
