"""Which packages a finding names, and which files decide their versions."""

import re
from collections.abc import Iterator
from fnmatch import translate

from bot.model.findings import Finding
from bot.model.versions import Ecosystem, canonical

_LONGEST = 4000  # characters of a message that are searched
_INSTALLED_IN: dict[Ecosystem, re.Pattern[str]] = {
    "python": re.compile(r"-packages/(\w+)"),
    "npm": re.compile(r"node_modules/((?:@[\w.-]+/)?[\w.-]+)"),
    "cargo": re.compile(r"registry/src/[^/\s]+/([\w-]+?)-\d+\.\d"),
    "go": re.compile(r"pkg/mod/([\w./~!-]+)@"),
    "gem": re.compile(r"gems/([\w.-]+?)-\d+\.\d"),
}
# A name such as `click` or `time` is an ordinary word, and counts only where it is written as code.
_AS_CODE: dict[Ecosystem, re.Pattern[str]] = {
    "python": re.compile(
        r"(?<![\w./-])(\w+)\.(?!(?:py[ic]?|txt|xml|json|toml|ya?ml|cfg|ini|log|md|html|csv)\b)[A-Za-z_]"
    ),
    "cargo": re.compile(r"(?<![\w:])(\w+)::"),
    "gem": re.compile(r"(?<![\w:])(\w+)::"),
}
_CALLED_A_PACKAGE = re.compile(
    r"\b(?:[Mm]odule(?: named)?|[Pp]ackage|crate|gem|import|from|require|load such file --) ?"
    r"(?:\(?['\"`]|(?<=-- ))((?:@[\w.-]+/)?[\w-]+)"
)
_WITH_VERSION = re.compile(r"(?<![\w./-])([A-Za-z][\w-]*)(?:[=<>~]=| v?|@)\d+\.\d")
_WORD = re.compile(r"(?<![\w./@-])(?:@[\w.-]+/)?[\w-]+")
_UNUSUAL = re.compile(r"[\d_@-]|[a-z][A-Z]|[A-Z]{2}[a-z]")
_DECORATION = re.compile(r"^(?:python-|py-?)|-(?:python(?:-headless)?|py|binary|base|cpu|gpu)$")
_IMPORTED_AS = {
    "attrs": ("attr",),
    "beautifulsoup4": ("bs4",),
    "dnspython": ("dns",),
    "gitpython": ("git",),
    "grpcio": ("grpc",),
    "numpy": ("np",),
    "opencv-python": ("cv2",),
    "opencv-python-headless": ("cv2",),
    "pillow": ("pil",),
    "pycryptodome": ("crypto",),
    "scikit-image": ("skimage",),
    "scikit-learn": ("sklearn",),
    "setuptools": ("pkg-resources", "distutils"),
    "djangorestframework": ("rest-framework",),
}
# These stand in the trace or the words of any failed test, whatever made it fail.
_TEST_RUNNERS = re.compile(
    r"pytest|pluggy|@?(?:jest|vitest|playwright)\b.*|expect|mocha|chai|rspec.*|minitest|rake|bundler"
    r"|(?:junit|org\.(?:junit|opentest4j|testng|assertj|hamcrest|apache\.maven))\b.*|github\.com/stretchr/testify"
)


def _with_slashes(text: str) -> str:
    return re.sub(r"\\+", "/", text)


def installed_paths(trace: str) -> set[str]:
    """The parts of a trace that name an installed package."""
    if not any(folder in trace for folder in ("-packages", "node_modules", "registry", "pkg", "gems")):
        return set()
    trace = _with_slashes(trace)
    return {found[0] for pattern in _INSTALLED_IN.values() for found in pattern.finditer(trace)}


class NamedPackages:
    def __init__(self, finding: Finding) -> None:
        message = finding.message[:_LONGEST]
        self._message = message = message.replace(finding.test, " ") if finding.test else message
        places = [message, finding.file or "", finding.excerpt, *finding.libraries]
        self._trace = _with_slashes("\n".join(places))
        words = [word for word in _WORD.findall(message) if _UNUSUAL.search(word)]
        self._anywhere = {
            *map(canonical, [*words, *_CALLED_A_PACKAGE.findall(message), *_WITH_VERSION.findall(message)])
        }
        self._by_ecosystem: dict[Ecosystem, set[str]] = {}

    def has(self, ecosystem: Ecosystem, name: str) -> bool:
        if ecosystem in ("toolchain", "action", "image") or _TEST_RUNNERS.fullmatch(name.lower()):
            return False
        if ecosystem in ("go", "maven") and self._has_qualified(name.partition(":")[0]):
            return True
        return not self._names(ecosystem).isdisjoint(spellings(ecosystem, name))

    def _has_qualified(self, name: str) -> bool:
        """A Go module's path, or a Maven group, begins the names of what is in it."""
        is_there = "." in name and name in self._message
        return is_there and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w-])", self._message) is not None

    def _names(self, ecosystem: Ecosystem) -> set[str]:
        if ecosystem not in self._by_ecosystem:
            paths = _INSTALLED_IN[ecosystem].findall(self._trace) if ecosystem in _INSTALLED_IN else []
            code = _AS_CODE[ecosystem].findall(self._message) if ecosystem in _AS_CODE else []
            # Go writes a capital in a path as `!` and the small letter.
            self._by_ecosystem[ecosystem] = self._anywhere | {canonical(one.replace("!", "")) for one in paths + code}
        return self._by_ecosystem[ecosystem]


def spellings(ecosystem: Ecosystem, name: str) -> Iterator[str]:
    """The canonical names by which code may know a package."""
    yield (name := canonical(name.rpartition(":")[2]))
    if ecosystem == "python":
        yield _DECORATION.sub("", name)
        yield from _IMPORTED_AS.get(name, ())
    elif ecosystem == "gem":
        yield name.replace("-", "")


WORKFLOWS = ".github/workflows/"

_NAMES = """
    *.lock *.lockb *.lockfile *-lock.json *-lock.y*ml *.lock.json *.resolved pylock*.toml
    *requirements*.txt *requirements*.in *requirements*.y*ml *constraints*.txt *constraints*.in
    pyproject.toml setup.py setup.cfg pipfile tox.ini tox.toml noxfile.py hatch.toml uv.toml pixi.toml pip.conf
    *environment*.y*ml conda*.y*ml meta.yaml .condarc
    package.json npm-shrinkwrap.json pnpm-workspace.yaml .npmrc .yarnrc* .pnpmfile.cjs deno.json*
    cargo.toml rust-toolchain* go.mod go.sum go.work*
    pom.xml *.gradle *.gradle.kts gradle*.properties *.versions.toml *.sbt
    gemfile* gems.rb *.gemspec *.gemfile appraisals
    composer.json mix.exs pubspec.yaml package.swift *.csproj directory.*.props global.json vcpkg.json conanfile.*
    module.bazel workspace workspace.bazel *.nix .gitmodules .pre-commit-config.yaml
    .*-version .nvmrc .tool-versions *mise.toml aptfile apt*.txt brewfile
    *dockerfile* containerfile *compose*.y*ml action.y*ml
    *install*.sh *install*.ps1 *install*.bat setup*.sh bootstrap*.sh *deps*.sh *dependencies*.sh
"""
_NAME = re.compile("|".join(map(translate, _NAMES.split())))
_IN_FOLDER = re.compile(
    r"(?:^|/)(?:[\w-]*(?:requirements|constraints|pins)|deps|envs)/(?:[^/]+/)?[^/]+\.(?:txt|in|ya?ml)$"
)


def declares_dependencies(path: str) -> bool:
    """A manifest, a lock file, a list of constraints, or a workflow, image or script that may install something."""
    path = path.lower()
    return bool(path.startswith(WORKFLOWS) or _NAME.match(path.rpartition("/")[2]) or _IN_FOLDER.search(path))
