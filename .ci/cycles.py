#!/usr/bin/env python3
"""Refuses cycles of includes inside a folder, and a type name with two meanings in the core.

The parts of a folder are its subfolders and its modules, where x.c and x.h are one module.
"""

import re
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os.path import commonpath, normpath
from pathlib import Path


def included(source: Path, sources: set[Path]) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    places = (
        Path(normpath(folder / name)) for name in names for folder in (Path("core"), source.parent)
    )
    return [place for place in places if place in sources]


def cycles(sources: set[Path]) -> list[str]:
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)
    for source in sorted(sources):
        for header in included(source, sources):
            folder = Path(commonpath([source.parent, header.parent]))
            user, used = (
                folder / file.with_suffix("").relative_to(folder).parts[0]
                for file in (source, header)
            )
            if user != used:
                uses[user][used] = f"{source} includes {header}"
    found: list[str] = []
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return found
        except CycleError as error:
            ring = error.args[1]
            found.append("a cycle: " + ", ".join(uses[b][a] for a, b in pairwise(ring)))
            del uses[ring[1]][ring[0]]


def ambiguous_types(sources: set[Path]) -> list[str]:
    homes = defaultdict(list)
    for source in sorted(sources):
        if source.parts[0] == "core":
            for name in set(
                re.findall(r"^(?:\}|struct(?=.*\{)) (Np\w+)[; ]", source.read_text(), re.MULTILINE)
            ):
                homes[name].append(str(source))
    return [f"{name} is defined in {' and '.join(at)}" for name, at in homes.items() if len(at) > 1]


def main() -> int:
    listed = subprocess.check_output(["git", "ls-files", "core", "plugins", "sdk"], text=True)
    sources = {path for path in map(Path, listed.splitlines()) if path.suffix in (".c", ".h")}
    faults = cycles(sources) + ambiguous_types(sources)
    for fault in faults:
        print(f"lint: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
