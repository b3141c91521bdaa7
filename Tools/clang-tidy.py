#!/usr/bin/env python3
"""clang-tidy.py BUILD: runs clang-tidy once on each of the project's own C and C++ files.

It spends most of its time in the headers of VTK and GoogleTest, so the C++ files of a folder that
share their flags are checked as one. If that fails, each is checked alone, which gives the true
file and line.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile

Command = tuple[str, ...]  # the folder to run in, and the compiler's flags
GCC_ONLY = "-fno-loop-unroll-and-jam"


def group_files(build: Path) -> list[tuple[Command, list[Path]]]:
    """The largest groups come first. Of a file's several builds, only the last counts."""
    tracked = subprocess.check_output(["git", "ls-files", "*.c", "*.cxx"], text=True).splitlines()
    entries = json.loads((build / "compile_commands.json").read_text())
    entry_of = {Path(entry["file"]): entry for entry in entries}
    groups = defaultdict(list)
    for file in sorted({Path(name).resolve() for name in tracked} & entry_of.keys()):
        words = shlex.split(entry_of[file]["command"].replace(GCC_ONLY, ""))
        command = entry_of[file]["directory"], *words[1 : words.index("-o")]
        groups[command, file.parent if file.suffix == ".cxx" else file].append(file)
    ordered = sorted(groups.items(), key=lambda group: -len(group[1]))
    return [(command, files) for (command, _), files in ordered]


def find_faults(command: Command, files: list[Path]) -> str:
    def check(file: Path | str) -> str:
        tidy = ["clang-tidy", "--quiet", f"--config-file={Path('.clang-tidy').resolve()}"]
        arguments = [*tidy, str(file), "--", *command[1:], f"-iquote{files[0].parent}"]
        if "Testing" in files[0].parts:  # following each assertion into GoogleTest takes minutes
            arguments += ["-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"]
        done = subprocess.run(arguments, cwd=command[0], capture_output=True, text=True)
        return f"{file}:\n{done.stdout}{done.stderr}" if done.returncode else ""

    if len(files) > 1:
        with NamedTemporaryFile("w", suffix=".cxx") as joined:
            print(*map(Path.read_text, files), file=joined, flush=True)
            if not (together := check(joined.name)):
                return ""
        print(
            f"Checking the files of {files[0].parent} one by one, after", together[:500], flush=True
        )
    return "".join(map(check, files))


with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    faults = "".join(pool.map(find_faults, *zip(*group_files(Path(sys.argv[1])), strict=True)))
sys.exit(faults or None)
