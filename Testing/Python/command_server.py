"""command_server.py [SCRIPT]: runs the command, or that copy of it, in a fork for each request.

Starting Python and importing the file libraries takes far longer than the command's work on a
test's files, and here it is done once. A request is a line of JSON, with the folder to run in, the
arguments, and the files for standard output and error. The reply is the exit status.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import sys
import warnings

SCRIPT = sys.argv[1:]


def run(*arguments):
    sys.argv[1:] = arguments
    if SCRIPT:
        runpy.run_path(SCRIPT[0], run_name="__main__")
    else:
        runpy.run_module("cudadiffusion.command", run_name="__main__")


with contextlib.suppress(SystemExit):
    run("--version")  # which sets the script's paths
with warnings.catch_warnings():
    warnings.simplefilter("error", UserWarning)  # the command would show it
    for each in importlib.import_module("cudadiffusion.command.formats").FORMATS:
        each.load()
sys.__stdout__.flush()
gc.freeze()  # or each fork would copy the pages of all objects as it exits

for request in sys.__stdin__:
    folder, arguments, streams = json.loads(request)
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=sys.__stdout__, flush=True)
    else:
        os.chdir(folder)
        for number, file in enumerate(streams, 1):
            os.dup2(os.open(file, os.O_WRONLY), number)
        run(*arguments)  # which exits
