"""Formulas and limits that users type, such as "speed * load <= 3000". They are parsed by `ast` and never run."""

import ast
import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmnet.errors import DataError
from lmnet.network import Variable

MAX_LENGTH = 2000
_MOST_NODES = 600
# A value, as a column, and its derivatives, as a row for each value or as zero.
Dual = tuple[Any, Any]

_OPERATIONS: dict[Any, Callable[..., Dual]] = {
    ast.Add: lambda a, da, b, db: (a + b, da + db),
    ast.Sub: lambda a, da, b, db: (a - b, da - db),
    ast.Mult: lambda a, da, b, db: (a * b, da * b + a * db),
    ast.Div: lambda a, da, b, db: (a / b, (da - a / b * db) / b),
    ast.Pow: lambda a, da, b, db: (a**b, b * a ** (b - 1) * da + (a**b * np.log(a) * db if np.any(db) else 0)),
    ast.USub: lambda a, da: (-a, -da),
    ast.UAdd: lambda a, da: (a, da),
    "abs": lambda a, da: (np.abs(a), np.sign(a) * da),
    "sqrt": lambda a, da: (np.sqrt(a), da / (2 * np.sqrt(a))),
    "exp": lambda a, da: (np.exp(a), np.exp(a) * da),
    "log": lambda a, da: (np.log(a), da / a),
    "min": lambda a, da, b, db: (np.minimum(a, b), np.where(a < b, da, db)),
    "max": lambda a, da, b, db: (np.maximum(a, b), np.where(a > b, da, db)),
}
_ARGUMENTS = {"abs": 1, "sqrt": 1, "exp": 1, "log": 1, "min": 2, "max": 2}
_SIGNS = {ast.Lt: 1, ast.LtE: 1, ast.Gt: -1, ast.GtE: -1, ast.Eq: 0}
_TYPED = {"≤": "<=", "≥": ">=", "=<": "<=", "=>": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "^": "**"}
_ALLOWED = "numbers, names, + - * / ^, brackets, abs, sqrt, exp, log, min and max"


@dataclass(frozen=True)
class Formula:
    """A tree of tuples `(operation, *arguments)`, whose leaves are numbers and the positions of variables."""

    text: str
    tree: Any
    uses: frozenset[int]

    def __call__(self, variables: Mapping[int, Dual]) -> Dual:
        with np.errstate(all="ignore"):
            return _evaluate(self.tree, variables)


@dataclass(frozen=True)
class Limit:
    """`subject <= bound` if the sign is 1, `>=` if it is −1, and `==` if it is 0."""

    text: str
    subject: Formula
    bound: Formula
    sign: int

    @property
    def uses(self) -> frozenset[int]:
        return self.subject.uses | self.bound.uses

    def __call__(self, variables: Mapping[int, Dual]) -> Dual:
        """By how much the limit is exceeded."""
        (a, da), (b, db) = self.subject(variables), self.bound(variables)
        with np.errstate(all="ignore"):
            return (self.sign or 1) * (a - b), (self.sign or 1) * (da - db)


def position_in(variables: Sequence[Variable], name: Any, where: str) -> int:
    """A name may be given in another case, with underscores for spaces, or without its unit."""
    names = [variable.name for variable in variables]
    if isinstance(name, int | np.integer) and 0 <= name < len(names):
        return int(name)
    found = [j for j, known in enumerate(names) if known == name]
    found = found or [j for j, known in enumerate(names) if _folded(str(name)) in map(_folded, _spellings(known))]
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(f"{where}: {name!r} could be {' or '.join(repr(names[j]) for j in found)}.")
    close = difflib.get_close_matches(str(name), names, n=1, cutoff=0.7)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise DataError(f"{where}: {name!r} is not one of {', '.join(map(repr, names))}.{hint}")


def formula(text: Any, variables: Sequence[Variable], where: str) -> Formula:
    if not isinstance(text, str) or any(text == variable.name for variable in variables):
        return _variable(position_in(variables, text, where), variables, where)
    parser = _Parser(text, variables, where)
    return parser.formula(parser.root)


def limits(constraints: Any, variables: Sequence[Variable]) -> list[Limit]:
    """From a text, a list of texts, or a mapping of names to `(lowest, highest)`, either of which may be None."""
    if constraints is None:
        return []
    if isinstance(constraints, str):
        parser = _Parser(constraints, variables, f"In the constraint {constraints[:80]!r}")
        return parser.limits(parser.root)
    if isinstance(constraints, Mapping):
        return [limit for name, ends in constraints.items() for limit in _between(name, ends, variables)]
    if isinstance(constraints, list | tuple):
        return [limit for one in constraints for limit in limits(one, variables)]
    raise DataError(f'A constraint is a text such as "nox <= 200", and not {constraints!r}.')


def limit_on(subject: Formula, sign: int, bound: float) -> Limit:
    text = f"{subject.text} {'<=' if sign > 0 else '>='} {bound:.6g}"
    return Limit(text, subject, Formula(f"{bound:.6g}", float(bound), frozenset()), sign)


def _between(name: Any, ends: Any, variables: Sequence[Variable]) -> list[Limit]:
    subject = formula(name, variables, "constraints")
    try:
        pairs = [(sign, float(end)) for sign, end in zip((-1, 1), ends, strict=True) if end is not None]
    except TypeError, ValueError:
        raise DataError(f"constraints: Give {name!r} a pair (lowest, highest), with None for no limit.") from None
    return [limit_on(subject, sign, end) for sign, end in pairs if sign * end != np.inf]


def _variable(position: int, variables: Sequence[Variable], where: str) -> Formula:
    if variables[position].levels:
        raise DataError(f"{where}: {variables[position].name!r} is a category. Fix it, or list its levels as bounds.")
    return Formula(variables[position].name, position, frozenset([position]))


def _evaluate(tree: Any, variables: Mapping[int, Dual]) -> Dual:
    if isinstance(tree, tuple):
        return _OPERATIONS[tree[0]](*[part for argument in tree[1:] for part in _evaluate(argument, variables)])
    return variables[tree] if isinstance(tree, int) else (np.float64(tree), 0.0)


def _spellings(name: str) -> set[str]:
    bare = re.sub(r"\s*(\[[^\]]*\]|\([^)]*\))$", "", name) or name
    return {name, bare, bare.replace("_", " ")}


def _folded(name: str) -> str:
    return "_".join(name.casefold().split())


class _Parser:
    """Names need not be identifiers, so each is swapped for a placeholder before parsing."""

    def __init__(self, text: str, variables: Sequence[Variable], where: str) -> None:
        self._variables, self._where = variables, where
        self._names: list[str] = []
        if len(text) > MAX_LENGTH:
            raise DataError(f"{where}: It is longer than {MAX_LENGTH:,} characters.")
        known = {one for variable in variables for one in _spellings(variable.name) if re.search(r"[^\W\d]", one)}
        spelled = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
        calls = "|".join(_ARGUMENTS)
        pattern = rf"""([`'"])(.+?)\1|(?<![\w.])(?!(?:{calls})\(|(?-i:and)\b)((?:{spelled})(?!\w)|[^\W\d]\w*)"""
        source = re.sub(pattern, self._placeholder, text, flags=re.IGNORECASE)
        for typed, meant in _TYPED.items():
            source = source.replace(typed, meant)
        try:
            self.root = ast.parse(" ".join(re.sub(r"(?<![<>=!])=(?!=)", "==", source).split()), mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            raise DataError(f"{where}: It cannot be read. Use {_ALLOWED}, and no units.") from None
        if "#" in source or sum(1 for _ in ast.walk(self.root)) > _MOST_NODES:
            raise DataError(f"{where}: It has a '#' or too many terms.")

    def limits(self, node: ast.expr) -> list[Limit]:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            return [limit for part in node.values for limit in self.limits(part)]
        if isinstance(node, ast.Tuple):
            raise DataError(f'{self._where}: Write decimals with a point, and join limits with "and", not a comma.')
        if not isinstance(node, ast.Compare) or any(type(one) not in _SIGNS for one in node.ops):
            raise DataError(f'{self._where}: It must compare with <=, >= or ==, as in "nox <= 200".')
        sides, found = [node.left, *node.comparators], []
        for left, operator, right in zip(sides, node.ops, sides[1:], strict=False):
            subject, bound, sign = self.formula(left), self.formula(right), _SIGNS[type(operator)]
            if not subject.uses:
                subject, bound, sign = bound, subject, -sign
            if not subject.uses:
                raise DataError(f"{self._where}: It compares one number with another.")
            found.append(Limit(f"{subject.text} {('==', '<=', '>=')[sign]} {bound.text}", subject, bound, sign))
        return found

    def formula(self, node: ast.expr) -> Formula:
        uses: set[int] = set()
        tree = self._tree(node, uses)
        return Formula(re.sub(r"_(\d+)", lambda at: self._names[int(at[1])], ast.unparse(node)), tree, frozenset(uses))

    def _placeholder(self, match: re.Match[str]) -> str:
        self._names.append(match[2] or match[3])
        return f" _{len(self._names) - 1} "

    def _tree(self, node: ast.expr, uses: set[int]) -> Any:
        match node:
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
                return float(number)
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                position = position_in(self._variables, self._names[int(name[1:])], self._where)
                uses |= _variable(position, self._variables, self._where).uses
                return position
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATIONS:
                return type(operator), self._tree(left, uses), self._tree(right, uses)
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _OPERATIONS:
                return type(operator), self._tree(operand, uses)
            case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if _ARGUMENTS.get(name.lower()) == len(
                given
            ):
                return name.lower(), *(self._tree(argument, uses) for argument in given)
        raise DataError(f"{self._where}: Only {_ALLOWED} may be used.")
