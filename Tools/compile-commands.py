#!/usr/bin/env python3
"""compile-commands.py FROM TO: keeps one command for each of the project's own C and C++ files.

clang-tidy would otherwise check the CPU's loops in all six of their builds. Prints the files.
"""

import json
import subprocess
import sys
from pathlib import Path

source, target = map(Path, sys.argv[1:])
tracked = subprocess.check_output(["git", "ls-files", "*.c", "*.cxx"], text=True).splitlines()
files = {str(Path(name).resolve()) for name in tracked}
commands = {
    entry["file"]: entry for entry in json.loads(source.read_text()) if entry["file"] in files
}
target.parent.mkdir(exist_ok=True)
target.write_text(json.dumps(list(commands.values())))
print("\n".join(commands))
