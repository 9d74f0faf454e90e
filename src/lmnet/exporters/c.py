"""A C99 source file and its header."""

import re
from collections.abc import Sequence
from pathlib import Path

from lmnet.errors import DataError
from lmnet.exporters.c_statements import Body
from lmnet.exporters.c_text import array, comment, helpers_for, literal, loop
from lmnet.exporters.expressions import Routine, Value
from lmnet.exporters.program import Dynamics, Program
from lmnet.exporters.spelling import routines_of
from lmnet.exporters.text import about, distinct, identifier, indented, is_signed, title
from lmnet.files.atomic import atomic_path
from lmnet.network import Variable


def write_c(program: Program, path: Path, notes: Sequence[str]) -> tuple[Path, ...]:
    header_path = path.with_suffix(".h")
    if not re.fullmatch(r"[\w .+()-]+", header_path.name):
        raise DataError(f"C cannot include a file called {header_path.name!r}. Use letters, digits and underscores.")
    if header_path.exists() and not is_signed(header_path):
        raise DataError(f"{path} needs the header {header_path}, and lmnet did not write the one that is there.")
    prefix = identifier(path.stem, "model")
    with atomic_path(header_path) as new_header, atomic_path(path) as new_source:
        new_header.write_text(header(program, prefix, notes), encoding="utf-8")
        new_source.write_text(source(program, prefix, header_path.name), encoding="utf-8")
    return path, header_path


def header(program: Program, prefix: str, notes: Sequence[str] = ()) -> str:
    upper, dynamics = prefix.upper(), program.dynamics
    lines = [comment(title(program)), comment("C99. It allocates nothing, has no global state and needs only libm.")]
    lines += map(comment, notes)
    lines += [f"#ifndef LMNET_{upper}_H", f"#define LMNET_{upper}_H", ""]
    lines += ["#ifdef __cplusplus", 'extern "C" {', "#endif", ""]
    lines += [f"typedef {'float' if program.single else 'double'} {prefix}_real;", ""]
    lines += [f"#define {upper}_N_INPUTS {len(program.inputs)}", f"#define {upper}_N_OUTPUTS {len(program.outputs)}"]
    if dynamics is not None:
        lines.append(f"#define {upper}_N_STATES {len(dynamics.names)}")
        if dynamics.dt is not None:
            lines.append(f"#define {upper}_DT {literal(dynamics.dt, program.single)} /* seconds a step */")
    lines += _positions(f"{upper}_IN", program.inputs) + _positions(f"{upper}_OUT", program.outputs)
    if dynamics is not None:
        held = "deviations from typical values; set them with init_from" if dynamics.origin.any() else "past signals"
        size = f"{upper}_N_STATES" if len(dynamics.state) else "1"
        if dynamics.remembered:
            size, held = f"{size} + {len(dynamics.remembered)}", f"{held}, then the last outputs for the score"
        lines += ["", "typedef struct {", f"    {prefix}_real values[{size}]; {comment(held)}", f"}} {prefix}_state;"]
    for note, signature in _interface(program, prefix).values():
        lines += ["", comment(note), f"{signature};"]
    return "\n".join([*lines, "", "#ifdef __cplusplus", "}", "#endif", "", "#endif", ""])


def source(program: Program, prefix: str, header_name: str) -> str:
    signatures = {name: signature for name, (_, signature) in _interface(program, prefix).items()}
    dynamics, results = program.dynamics, {"y": program.y}
    lines = [
        line
        for routine in routines_of(filter(None, [program.y, program.score]))
        for line in _routine(routine, program.single)
    ]
    if dynamics is not None:
        lines += _starts(dynamics, signatures, prefix, program.single)
        results |= {"state->values": dynamics.next_state} if len(dynamics.state) else {}
    count = len(program.outputs)
    failure = ["{", *indented(loop("k", count, [f"y[{'k' if count > 1 else 0}] = NAN;"])), "    return 1;", "}"]
    lines += _function(signatures["main"], program, results, failure, "return 0;")
    if program.score is not None:
        lines += _function(signatures["score"], program, {"result": program.score}, ["return NAN;"], "")
    code = "\n".join(lines)
    start = [comment(title(program)), f'#include "{header_name}"', "", "#include <math.h>", ""]
    return "\n".join([*start, f"typedef {prefix}_real real;", "", *helpers_for(code), code, ""])


def _interface(program: Program, prefix: str) -> dict[str, tuple[str, str]]:
    """Each public function's note and signature."""
    real, state = f"{prefix}_real", f"{prefix}_state *state"
    x, y = f"const {real} {program.x.name}[]", f"{real} y[]"
    if program.dynamics is None:
        note = "Returns 0. If an input is not finite, or is no level's code, y is NaN and it returns 1."
        functions = {"main": (note, f"int {prefix}_predict({x}, {y})")}
    else:
        note = (
            "Gives y for this step and moves on. Returns 0, or 1 with NaN in y and the state kept if u is not finite."
        )
        functions = {
            "init": ("Sets the state that the model was exported with.", f"void {prefix}_init({state})"),
            "init_from": (
                "Sets a state in the user's units. The source file lists its entries.",
                f"void {prefix}_init_from({state}, const double values[])",
            ),
            "main": (note, f"int {prefix}_step({state}, {x}, {y})"),
        }
        x = f"const {state}, {x}"
    if program.score is not None:
        note = "Above 1 outside the training data." + " Call it before that step." * (program.dynamics is not None)
        functions["score"] = (note, f"{real} {prefix}_extrapolation({x})")
    return functions


def _positions(prefix: str, variables: tuple[Variable, ...]) -> list[str]:
    names = distinct(f"{prefix}_{identifier(variable.name, 'column').upper()}" for variable in variables)
    rows = [f"    {name} = {k}, {comment(about(variables[k]))}" for k, name in enumerate(names)]
    return ["", "enum {", *rows, "};"] if rows else []


def _routine(routine: Routine, single: bool) -> list[str]:
    body = Body([routine.result], single)
    lines = [*body.tables(), *body.statements([routine.result]), *body.each(routine.result, "y[{0}] = {1};")]
    if routine.parameter not in body.values:
        lines.append("(void)x;")
    return ["", comment(routine.note), f"static void {routine.name}(const real x[], real y[])", *_block(lines)]


def _function(signature: str, program: Program, results: dict[str, Value], failure: list[str], end: str) -> list[str]:
    state = None if program.dynamics is None else program.dynamics.state
    body = Body([*program.checks, *results.values()], program.single, {} if state is None else {state: "state->values"})
    lines = body.tables()
    lines += [f"(void){one.name};" for one in (program.x, state) if one is not None and not len(one)]
    if program.checks:
        lines += ["", *body.statements(program.checks), "int valid = 1;"]
        lines += [line for check in program.checks for line in body.each(check, "valid = valid && {1};")]
        lines += [f"if (!valid) {failure[0]}", *failure[1:]]
    lines += body.statements(list(results.values()))
    for name, value in results.items():
        lines += body.each(value, f"{name}[{{0}}] = {{1}};" if end else "return {1};")
    return ["", signature, *_block([*lines, end] if end else lines)]


def _starts(dynamics: Dynamics, signatures: dict[str, str], prefix: str, single: bool) -> list[str]:
    size = len(dynamics.names)
    every = f"for (int i = 0; i < {size}; i++)"
    init, init_from = ["state->values[0] = 0;"], ["(void)values;", "state->values[0] = 0;"]
    if size:
        entries = [
            f"    {literal(value, False)}, {comment(name)}"
            for value, name in zip(dynamics.initial, dynamics.names, strict=True)
        ]
        init = [f"static const double initial[{size}] = {{", *entries, "};", f"{prefix}_init_from(state, initial);"]
        init_from = [f"{every} state->values[i] = values[i];"]
    if size and single:
        init_from = array("double", "origin", [literal(value, False) for value in dynamics.origin])
        init_from.append(f"{every} state->values[i] = (real)(values[i] - origin[i]);")
    if dynamics.remembered:
        forget = f"for (int i = {size}; i < {len(dynamics.state)}; i++) state->values[i] = 0;"
        init, init_from = init if size else [forget], [*init_from, forget]
    return ["", signatures["init"], *_block(init), "", signatures["init_from"], *_block(init_from)]


def _block(lines: list[str]) -> list[str]:
    return ["{", *indented(lines[1:] if not lines[0] else lines), "}"]
