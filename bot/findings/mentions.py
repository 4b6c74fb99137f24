"""Applying a rule to a line and its neighbours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile, tee

from msgspec import Struct

from bot.findings.lines import MAX_TEXT, Inputs, Line
from bot.findings.locations import Location, libraries, locate
from bot.findings.rulebook import LONG_BODY, Body, Rule, pattern
from bot.findings.signatures import relative

_BODY_REACH = 600  # lines
_LIST = Body(until=r"\W*(?i:error|fatal|fail|make)|\S+ \S+ \S+ \S+ ")  # the files after "these are wrong:"
_SENTENCE = Body(skip=r"\s+at |.*:$", until="(?!)", lines=1)  # or the reason, in words
_FRAME = r"\s+(?:at |\.\.\. \d+ )"


class Mention(Struct, frozen=True, gc=False):
    """One mention of a failure. A test is often mentioned more than once."""

    rule: Rule
    line: int
    last_line: int
    text: str
    test: str | None
    file: str | None
    words: tuple[str, ...]  # the message, a line each
    place: tuple[int, str]  # which run of the tool, and where in the file
    inputs: Inputs
    location: Location = Location()
    libraries: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.words))

    @property
    def is_cut_list(self) -> bool:
        """Whether its message is a list of faults, such as a diff, that goes on beyond what was read."""
        return not self.test and len(self.words) >= LONG_BODY


def groups_of(rule: Rule, line: Line) -> dict[str, str] | None:
    """The named groups of a rule that RE2 found to match, or None if its neighbours do not."""
    groups = {}
    if "(?P<" in rule.match:  # otherwise RE2 has said all that there is to say
        if not (match := pattern(rule.match).match(line.text, 0, MAX_TEXT)):
            return None
        groups = _captured(match)
    if not (rule.then or rule.after):
        return groups
    for source, neighbours in ((rule.then, line.following), (rule.after, line.preceding)):
        if not source:
            continue
        between = []
        for text in islice(neighbours(), rule.within):
            if near := pattern(source).match(text):
                groups |= _captured(near)
                break
            between.append(text.strip())
        else:
            return None
        if source is rule.then:
            groups |= {"between": " › ".join(between), "distance": str(len(between) + 1)}
    return {name: value for name, value in groups.items() if value}


def _captured(match: re.Match[str]) -> dict[str, str]:
    return {name: value for name, value in match.groupdict().items() if value}


def total(groups: Mapping[str, str]) -> int:
    """The sum of the numbers in a count."""
    return sum(int(groups[name][:9]) for name in groups.keys() - {"between", "distance"})


def fill(template: str, groups: Mapping[str, str]) -> str:
    if template.count("{") == 1:
        return groups.get(template[1:-1], "").strip()
    return template.format_map(defaultdict(str, groups)).strip()


def mention_of(rule: Rule, line: Line, groups: Mapping[str, str], run: int = 0) -> Mention:
    test = fill(rule.test, groups).replace("›  ›", "›").strip(" ›") or None
    message = fill(rule.message, groups)
    skipped = int(groups.get("distance", 0))
    following, again = tee(line.following()) if rule.stack else (line.following(), ())
    body, length = _body(rule.body, islice(following, skipped, None)) if rule.body else ([], 0)
    file = relative(fill(rule.file, groups)) or None
    location = _stated_location(groups, file, bool(test))
    report: list[str] = []
    if rule.stack and test:
        ends = pattern(rule.stack).match
        report = list(takewhile(lambda text: not ends(text), islice(again, skipped, _BODY_REACH)))
        traced = locate(report, f"{test} {file or ''}")
        location = traced if traced.lines and not location.lines else location
    if rule.role == "hint" and not body and line.text.endswith(":"):
        body, length = _body(_LIST, line.following())
        body = body or _body(_SENTENCE, islice(line.following(), 4))[0]
    if not (message or test or ("(?P<message>" in rule.match and body)):
        message = line.text[:MAX_TEXT].strip()
    # The end of a very long line is not shown, but it still tells two failures apart.
    for start in range(MAX_TEXT, len(line.text), MAX_TEXT):
        body.append(line.text[start : start + MAX_TEXT])
    return Mention(
        rule=rule,
        line=line.number,
        last_line=line.number + skipped + length,
        text=line.text[:MAX_TEXT].strip(),
        test=test,
        file=file,
        words=tuple(filter(None, [message, *body])),
        place=(run if test else 0, groups.get("place", "")),
        inputs=line.inputs(),
        location=location,
        libraries=libraries(report) if report else (),
    )


def _stated_location(groups: Mapping[str, str], file: str | None, is_test: bool) -> Location:
    """A test's `place` may be its number in a list, so its rule names the `line`."""
    path = relative(groups.get("path", "")) or file
    number = pattern(r"\d{1,9}").search(groups.get("line" if is_test else "place", "")) if path else None
    return Location(path, (int(number[0]),)) if path and number else Location()


def _body(body: Body, following: Iterable[str]) -> tuple[list[str], int]:
    """The lines of a message, and how far down the last of them stands."""
    until, only, skip = pattern(body.until), pattern(body.only), pattern(body.skip)
    lines: list[str] = []
    length, started = 0, not body.start
    reach = islice(following, _BODY_REACH)
    for number, text in enumerate(reach, 1):
        if until.match(text) or len(lines) == body.lines:
            if body.causes and pattern(_FRAME).match(text):
                lines += _causes(reach)
            break
        started = started or bool(pattern(body.start).match(text))
        kept = only.match(text) if started and text and not text.startswith("##[") else None
        if kept and not skip.match(text):
            lines.append((kept[1] if kept.lastindex else text).strip())
            length = number
    return lines, length


def _causes(stack: Iterable[str]) -> Iterator[str]:
    """The exceptions under a JVM's stack trace. Many tests fail with one wrapper around different causes."""
    is_frame = pattern(_FRAME).match
    for text in stack:
        if text.lstrip().startswith("Caused by: "):
            yield text.strip()
        elif not is_frame(text):
            return
