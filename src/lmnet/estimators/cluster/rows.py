"""`Rows` whose blocks lie on a Dask cluster, or are read again for each pass."""

from collections.abc import Callable, Sequence
from typing import Any

from lmnet.errors import import_extra
from lmnet.estimation.rows import BLOCK_ROWS, Block, Rows, Sums, add_pairwise
from lmnet.estimators.cluster.client import has_client
from lmnet.estimators.process import set_up_for_fits
from lmnet.network import InputMap

# These counts are powers of two, which keeps the order of additions that of a fit in memory.
_FAN_IN = 16
_MOST_BLOCKS = 32
_PART_BYTES = 2**24
# Without a cluster to spill them to disk, rows beyond this are not kept between passes.
_KEPT_BYTES = 2**30


def part_rows(columns: int) -> int:
    """The rows that one task works on."""
    blocks = min(max(_PART_BYTES // (8 * columns * BLOCK_ROWS), 1), _MOST_BLOCKS)
    return BLOCK_ROWS * 2 ** (blocks.bit_length() - 1)


class ClusterRows(Rows):
    """Each part is the delayed blocks of `part_rows` rows. Dask rebuilds the parts of a worker that is lost."""

    parts: Sequence[Any]
    columns: int

    def __init__(self, parts: Sequence[Any], count: int, columns: int) -> None:
        super().__init__(())
        if has_client() or 8 * count * columns < _KEPT_BYTES:
            parts = _dask().persist(*parts)
        vars(self).update(parts=parts, count=count, columns=columns)

    def sum(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        terms, add = self._on_parts(Rows.sum, function, *arguments), _dask().delayed(add_pairwise)
        while len(terms) > 1:
            terms = [add(terms[first : first + _FAN_IN]) for first in range(0, len(terms), _FAN_IN)]
        return terms[0].compute()

    def scaled(self, input_map: InputMap, output: int = 0, offset: float = 0.0, scale: float = 1.0) -> Rows:
        return ClusterRows(self._on_parts(Rows.scaled, input_map, output, offset, scale), self.count, self.columns)

    def drawn(self, share: float, first_number: int) -> list[Block]:
        step, draw = part_rows(self.columns) // BLOCK_ROWS, _dask().delayed(_drawn)
        drawn = [draw(part, share, first_number + step * index) for index, part in enumerate(self.parts)]
        return [block for blocks in _dask().compute(*drawn) for block in blocks]

    def _on_parts(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        # As one node of the graph, the arguments travel once to each worker and Dask does not look inside them.
        call = _dask().delayed(_Call(method, arguments), traverse=False)
        return [_dask().delayed(_Call.on)(call, part) for part in self.parts]


class _Call:
    def __init__(self, method: Callable[..., Any], arguments: tuple) -> None:
        self._method, self._arguments = method, arguments

    def on(self, blocks: list[Block]) -> Any:
        with set_up_for_fits():
            outcome = self._method(Rows(blocks), *self._arguments)
        return outcome.blocks if isinstance(outcome, Rows) else outcome


def _drawn(blocks: list[Block], share: float, first_number: int) -> list[Block]:
    return Rows(blocks).drawn(share, first_number)


def _dask() -> Any:
    return import_extra("dask", "dask")
