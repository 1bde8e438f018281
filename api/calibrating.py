"""`calibrate`: fits a target file to rocprofv3's thread traces."""

from os import PathLike
from pathlib import Path

from shadowfill.flows import calibration
from shadowfill.flows.calibration import Calibration
from shadowfill.flows.outputs import refuse_unusable
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text
from shadowfill.ir.traces import trace_folders


def calibrate(
    *traces: str | PathLike[str],
    mcpu: str | None = None,
    target: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> Calibration:
    """Fits the chip `mcpu`, or the `target` file, to the hot loop of each trace. Raises InputError."""
    if not traces:
        raise InputError("there is no trace to calibrate to")
    folders = list(dict.fromkeys(folder for trace in traces for folder in trace_folders(Path(trace))))
    base, out = (None if file is None else Path(file) for file in (target, output))
    if out and out.suffix.lower() == ".json":
        raise InputError("the target file is TOML", path=str(out), hint="name it .toml")
    inputs = [*(file for folder in folders for file in folder.glob("*.json")), *filter(None, [base])]
    refuse_unusable(inputs, [out])
    result = calibration.calibrate(folders, mcpu, base)
    if out:
        write_text(out, result.text)
    return result
