"""What a run has found, as a line of text or as JSON."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import Any

from .. import _abi
from .._core import read_report
from .._properties import DENOISE, DIFFUSION, FILTERS, SMOOTH_LABELS


def _fields(report: _abi.Report) -> dict[str, Any]:
    """Those of the field data. JSON has no NaN and no infinity."""
    found: dict[str, Any] = {}
    field = _abi.Field()
    while _abi.library.cdiff_report_field(report, len(found), field):
        reals = [real if math.isfinite(real) else None for real in field.reals[: field.count]]
        found[field.name.decode()] = reals if field.count > 1 else (*reals, field.whole)[0]
    return found


class Figures:
    """Text goes out as it comes, and JSON at the end, so that a failure leaves none."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._records: list[dict[str, Any]] = []

    def add(self, report: _abi.Report, unit: str | None, file: Path | None) -> None:
        """The steady solver's reports are figures, and so go to standard output."""
        ran = read_report(report)
        text = ran.text.removeprefix(f"Warning: {ran.warning}\n")  # which is told at the end
        text = text.replace("\n", "; ") + f"; Unit: {unit}" * bool(unit)
        is_remark = FILTERS[report.filter] in (DIFFUSION, DENOISE, SMOOTH_LABELS)
        if self._as_json:
            counts = {} if is_remark else {"Solved": report.solved, "CutOff": report.cut_off}
            more = {"Unit": unit, "File": file and str(file), "Report": text}
            self._records.append({**_fields(report), **counts, **more})
        else:
            print(text, file=sys.stderr if is_remark else sys.stdout, flush=True)

    def finish(self) -> None:
        if self._as_json:
            print(
                json.dumps(self._records[0] if len(self._records) == 1 else self._records, indent=2)
            )
