"""An FMU for co-simulation by FMI 2.0: the generated C, a wrapper, their description and, if possible, a binary."""

import os
import shlex
import shutil
import subprocess
import sys
import uuid
import zipfile
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from lmnet.exporters import c
from lmnet.exporters.program import Program
from lmnet.exporters.text import VERSION, about, decimal, distinct, identifier, one_line, title, wrapped
from lmnet.files.atomic import atomic_path

_SYSTEMS = {"linux": ("linux", ".so"), "darwin": ("darwin", ".dylib"), "win32": ("win", ".dll")}
_ABILITIES = (
    "canHandleVariableCommunicationStepSize",
    "canNotUseMemoryManagementFunctions",
    "canGetAndSetFMUstate",
    "canSerializeFMUstate",
)


def write_fmu(program: Program, path: Path) -> list[str]:
    """Returns what the user should know about it."""
    name = identifier(path.stem, "model")
    sources = {part: _template(part) for part in ("wrapper.c", "unused.h")}
    sources["model.h"] = c.header(program, "model")
    sources["model.c"] = c.source(program, "model", "model.h")
    guid = f"{{{uuid.uuid5(uuid.NAMESPACE_OID, name + sources['model.h'] + sources['model.c'])}}}"
    sources["fmu.h"] = _settings(program, name, guid)
    members = {f"sources/{part}": text.encode() for part, text in sources.items()}
    members["modelDescription.xml"] = _description(program, name, guid)
    notes = [_timing(program)] if program.dynamics else []
    try:
        members |= _binary(sources, name)
    except _BuildError as error:
        notes.append(f"The FMU holds sources but no binary: {error} Build one with: fmpy compile {path.name}")
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for member, content in sorted(members.items()):
            entry = zipfile.ZipInfo(member)  # It has a fixed date, so the same model gives the same file.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return notes


def _template(name: str) -> str:
    return files("lmnet.exporters").joinpath("fmi", name).read_text(encoding="utf-8")


def _timing(program: Program) -> str:
    assert program.dynamics is not None
    note = f"It samples its inputs every {program.dynamics.dt or 1:.15g} s."
    if program.dynamics.feedthrough:
        return f"{note} An output needs the input of the same instant, so it shows at the end of that step."
    return note


def _settings(program: Program, name: str, guid: str) -> str:
    dynamics = program.dynamics
    results = [0.0] * (len(program.outputs) + (program.score is not None))
    starts = [*(variable.typical for variable in program.inputs), *results, *(dynamics.initial if dynamics else ())]
    macros: dict[str, object] = {"FMI2_FUNCTION_PREFIX": f"{name}_", "FMU_GUID": f'"{guid}"'}
    macros |= {"FMU_HAS_SCORE": int(program.score is not None), "FMU_N_STATES": len(dynamics.names) if dynamics else 0}
    if dynamics:
        macros |= {"FMU_DT": decimal(dynamics.dt or 1.0), "FMU_FEEDTHROUGH": int(dynamics.feedthrough)}
    macros["FMU_START_VALUES"] = " \\\n    ".join(wrapped(map(decimal, starts), 28))
    lines = [f"#define {macro} {value}" for macro, value in macros.items()]
    lines += ["", "/* Several FMUs in one program must not share symbols. */"]
    lines += [
        f"#define model_{part} {name}_model_{part}"
        for part in ("predict", "init", "init_from", "step", "extrapolation")
    ]
    return "\n".join([*lines, '#include "model.c"', ""])


def _description(program: Program, name: str, guid: str) -> bytes:
    add, dynamics = ElementTree.SubElement, program.dynamics
    root = ElementTree.Element("fmiModelDescription", fmiVersion="2.0", modelName=name, guid=guid)
    root.set("description", f"{title(program)} {_timing(program) if dynamics else ''}".strip())
    root.set("generationTool", f"lmnet {VERSION}")
    interface = add(root, "CoSimulation", {"modelIdentifier": name} | dict.fromkeys(_ABILITIES, "true"))
    add(add(interface, "SourceFiles"), "File", name="wrapper.c")
    if units := sorted({one_line(variable.unit) for variable in program.inputs + program.outputs} - {""}):
        add(root, "UnitDefinitions").extend(ElementTree.Element("Unit", name=unit) for unit in units)
    add(add(root, "LogCategories"), "Category", name="logStatusError")
    if dynamics:
        step = dynamics.dt or 1.0
        add(root, "DefaultExperiment", startTime="0", stopTime=decimal(1000 * step), stepSize=decimal(step))

    # name, causality, variability, description, unit, start
    held = "discrete" if dynamics else "continuous"
    rows: list[tuple[str, str, str, str, str, float | None]] = [
        (one.name, "input", "discrete" if one.levels else "continuous", about(one), one.unit, one.typical)
        for one in program.inputs
    ]
    rows += [(one.name, "output", held, about(one), one.unit, None) for one in program.outputs]
    if program.score is not None:
        rows.append(("extrapolation", "output", held, "Above 1 outside the training data", "", None))
    if dynamics:
        starts = zip(dynamics.names, dynamics.initial, strict=True)
        rows += [(entry, "parameter", "fixed", "Part of the starting state", "", value) for entry, value in starts]
    # Importers keep the name "time" for themselves.
    names = distinct(["time", *(one_line(row[0]) or "signal" for row in rows)])[1:]
    variables, structure = add(root, "ModelVariables"), add(root, "ModelStructure")
    for k, (_, causality, variability, note, unit, start) in enumerate(rows):
        kind = {"causality": causality, "variability": variability, "description": note}
        real = add(add(variables, "ScalarVariable", {"name": names[k], "valueReference": str(k)} | kind), "Real")
        if one_line(unit):
            real.set("unit", one_line(unit))
        if start is not None:
            real.set("start", decimal(start))
    outputs = [str(k) for k, row in enumerate(rows, 1) if row[1] == "output"]
    # A dynamic model's outputs change only in a step, so a loop around it is not algebraic.
    independent = {"dependencies": ""} if dynamics else {}
    add(structure, "Outputs").extend(ElementTree.Element("Unknown", {"index": k} | independent) for k in outputs)
    add(structure, "InitialUnknowns").extend(ElementTree.Element("Unknown", index=k) for k in outputs)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True)


class _BuildError(Exception):
    pass


def _binary(sources: dict[str, str], name: str) -> dict[str, bytes]:
    compiler = shlex.split(os.environ.get("CC", ""), posix=os.name != "nt")
    compiler = compiler or [found for one in ("cc", "gcc", "clang") if (found := shutil.which(one))][:1]
    if not compiler or sys.platform not in _SYSTEMS:
        raise _BuildError("no C compiler was found (cc, gcc, clang, or the one that CC names).")
    system, suffix = _SYSTEMS[sys.platform]
    with TemporaryDirectory() as folder:
        for part, text in (sources | {"fmi2Functions.h": _template("fmi2Functions.h")}).items():
            Path(folder, part).write_text(text, encoding="utf-8")
        command = [*compiler, "-std=c99", "-O2", "-shared", "-fPIC", "wrapper.c", "-o", f"binary{suffix}", "-lm"]
        # Otherwise the functions of an FMU that was loaded earlier could stand in for this one's own.
        command += ["-Wl,-Bsymbolic"] * (system == "linux")
        try:
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        except OSError as error:
            raise _BuildError(f"{compiler[0]} cannot be run ({error.strerror}).") from None
        if run.returncode:
            raise _BuildError(f"{compiler[0]} failed ({one_line(run.stderr)[:300]}).")
        bits = 64 if sys.maxsize > 2**32 else 32
        return {f"binaries/{system}{bits}/{name}{suffix}": Path(folder, f"binary{suffix}").read_bytes()}
