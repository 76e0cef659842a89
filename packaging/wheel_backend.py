"""Packs an installed tree as a wheel, and builds one from the source for pip (PEP 517).

As a script: wheel_backend.py TREE PLATFORM OUTPUT. The general Meson backend is of no use here,
since it would take apart the tree, whose files find each other by relative paths.
"""

from __future__ import annotations

import base64
import hashlib
import platform
import re
import stat
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"^ *version: '(.*)'", (SOURCE / "meson.build").read_text(), re.MULTILINE)[0]
METADATA = f"""\
Metadata-Version: 2.1
Name: npuprof
Version: {VERSION}
Summary: A profiler for Ascend NPUs, in the place of msprof, MSPTI and torch_npu's parser
License: Apache-2.0
Requires-Python: >=3.8
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{(SOURCE / "README.md").read_text(encoding="utf-8")}"""

NEEDED = """\
npuprof is written in C. To build it from source, install a C compiler, pkg-config and the headers
of GLib, json-c, inih, libltdl, SQLite, zlib and libarchive; `build_packages` in ./run has Debian's
names.
The wheels of `./run package` need none of these."""


def files_below(folder: Path) -> Iterator[tuple[str, bytes, bool]]:
    """Yields each file's name in the wheel, its bytes, and whether it is executable."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            is_executable = bool(path.stat().st_mode & stat.S_IXUSR)
            yield f"npuprof/{path.relative_to(folder)}", path.read_bytes(), is_executable


def pack(tree: Path, platform_tag: str, output: Path) -> Path:
    """The package's folder in the wheel is also the prefix of the tree."""
    tag = f"py3-none-{platform_tag}"
    info = f"npuprof-{VERSION}.dist-info"
    descriptions = {
        "METADATA": METADATA,
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: npuprof\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "entry_points.txt": "[console_scripts]\nnpuprof = npuprof.__main__:main\n",
        "LICENSE": (SOURCE / "LICENSE").read_text(encoding="utf-8"),
    }
    files = [*files_below(tree), *files_below(tree / "lib/npuprof/python/npuprof")]
    files += [(f"{info}/{name}", text.encode(), False) for name, text in descriptions.items()]
    record = ""
    for name, content, _ in files:
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    files.append((f"{info}/RECORD", f"{record}{info}/RECORD,,\n".encode(), False))

    output.mkdir(parents=True, exist_ok=True)
    wheel = output / f"npuprof-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content, is_executable in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if is_executable else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    """Builds against this machine's libraries, so the wheel is for this machine only."""
    with tempfile.TemporaryDirectory() as build:
        tree = Path(build, "stage")
        options = ["--prefix=/", "--libdir=lib", "-Dtests=false", "-Ddebug=false", "--strip"]
        if subprocess.call(["meson", "setup", *options, build, str(SOURCE)]) != 0:
            raise SystemExit(NEEDED)
        subprocess.check_call(["meson", "install", "--quiet", "-C", build, "--destdir", tree])
        return pack(tree, f"linux_{platform.machine()}", Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"npuprof-{VERSION}"
    archive = Path(sdist_directory, f"{name}.tar.gz").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        description = Path(scratch, "PKG-INFO")
        description.write_text(METADATA, encoding="utf-8")
        options = [f"--prefix={name}/", f"--add-file={description}", f"--output={archive}"]
        subprocess.check_call(["git", "archive", *options, "HEAD"], cwd=SOURCE)
    return archive.name


if __name__ == "__main__":
    print(pack(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
