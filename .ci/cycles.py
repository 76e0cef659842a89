#!/usr/bin/env python3
"""Refuses cycles inside a folder, and a type name with two meanings in the core.

The parts of a folder are its subfolders and its modules, where x.c and x.h are one module. A file
uses those that it includes, and those that define a function or variable that it names.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os.path import commonpath, normpath
from pathlib import Path

INCLUDE_FOLDERS = [Path("core"), Path("sdk/include"), Path("sdk/sim/include")]
# Each of these imitates one library whose files share its state, and so may call each other.
STAND_INS = [Path("sdk/sim/driver"), Path("sdk/sim/runtime")]

COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
# A definition starts a line, and a function's brace has its own. The vendor's names, which several
# libraries may define, begin with a capital or an underscore and are left out.
DEFINITION = re.compile(
    r"^(?!typedef|extern)(?=\w)(static |NP_INLINE )?(?:[\w *]|_Alignas\(\d+\))*?[ *]([a-z]\w*)"
    r"(?:\([^;{}]*\)\n\{|(?:\[\w*\])*(?: =|;))",
    re.MULTILINE,
)

Use = tuple[Path, Path, str]


def includes(texts: dict[Path, str]) -> Iterator[Use]:
    for source, text in texts.items():
        for name in re.findall(r'^#include ["<](.+)[">]', text, re.MULTILINE):
            for folder in [source.parent, *INCLUDE_FOLDERS]:
                header = Path(normpath(folder / name))
                if header in texts:
                    yield source, header, f"{source} includes {header}"


def references(texts: dict[Path, str]) -> Iterator[Use]:
    """Uses of names that are not static, and have one definition."""
    code = {
        source: COMMENT_OR_TEXT.sub("", text)
        for source, text in texts.items()
        if source.suffix == ".c" and source.parent not in STAND_INS
    }
    homes = defaultdict(list)
    own = defaultdict(set)
    for source, text in code.items():
        for static, name in DEFINITION.findall(text):
            own[source].add(name)
            if not static:
                homes[name].append(source)
    for source, text in code.items():
        for name in sorted(set(re.findall(r"(?<![\w.>])\w+", text)) & homes.keys() - own[source]):
            if len(homes[name]) == 1:
                yield source, homes[name][0], f"{source} uses {name}"


def cycles(all_uses: list[Use]) -> list[str]:
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)
    for source, target, reason in all_uses:
        folder = Path(commonpath([source.parent, target.parent]))
        user, used = (
            folder / file.with_suffix("").relative_to(folder).parts[0] for file in (source, target)
        )
        if user != used and folder != Path():  # .ci/lint has the rules among the top folders.
            uses[user][used] = reason
    found: list[str] = []
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return found
        except CycleError as error:
            ring = error.args[1]
            found.append("a cycle: " + ", ".join(uses[b][a] for a, b in pairwise(ring)))
            del uses[ring[1]][ring[0]]


def ambiguous_types(texts: dict[Path, str]) -> list[str]:
    homes = defaultdict(list)
    for source, text in texts.items():
        if source.parts[0] == "core":
            for name in set(re.findall(r"^(?:\}|struct(?=.*\{)) (Np\w+)[; ]", text, re.MULTILINE)):
                homes[name].append(str(source))
    return [f"{name} is defined in {' and '.join(at)}" for name, at in homes.items() if len(at) > 1]


def main() -> int:
    listed = subprocess.check_output(["git", "ls-files", "core", "plugins", "sdk"], text=True)
    texts = {
        path: path.read_text()
        for path in map(Path, listed.splitlines())
        if path.suffix in (".c", ".h")
    }
    faults = cycles(list(includes(texts))) or cycles(list(references(texts)))
    faults += ambiguous_types(texts)
    for fault in faults:
        print(f"lint: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
