"""Running the costly layers only on the cells of a `[B, Q]` grid that need them."""

from typing import NamedTuple

import torch
from torch import Tensor

ROUND_ROWS = 64  # In bfloat16, oneDNN compiles a kernel for each number of rows that it meets.


class Rows(NamedTuple):
    """Some cells of a grid, as a flat list. On a GPU it is always all of them: counting would stall it."""

    grid: torch.Size
    cells: Tensor | None = None  # The cell of each row.
    owners: Tensor | None = None  # The row of each cell; an arbitrary one where a cell has none.

    @classmethod
    def where(cls, wanted: Tensor) -> Rows:
        if wanted.is_cuda:
            return cls(wanted.shape)
        flat = wanted.flatten()
        # An empty list would leave `spread` nothing to give.
        cells = flat.nonzero()[:, 0] if flat.any() else torch.zeros(1, dtype=torch.long)
        return cls(wanted.shape, cells, (flat.cumsum(0) - 1).clamp_(min=0))

    @classmethod
    def covering(cls, wanted: Tensor) -> Rows:
        """For training: those cells, and enough others to make a round number."""
        spare = (~wanted).flatten().cumsum(0) <= -wanted.sum() % ROUND_ROWS
        return cls.where(wanted | spare.view(wanted.shape))

    @classmethod
    def distinct(cls, labels: Tensor) -> Rows:
        """One row for all the cells with the same label."""
        if labels.is_cuda:
            return cls(labels.shape)
        values, owners = labels.flatten().unique(return_inverse=True)
        cells = torch.empty_like(values).scatter_reduce_(
            0, owners, torch.arange(len(owners)), "amin", include_self=False
        )
        return cls(labels.shape, cells, owners)

    def pick(self, grid: Tensor) -> Tensor:
        """`[B, Q, ...]` gives `[rows, ...]`."""
        flat = grid.flatten(0, 1)
        return flat if self.cells is None else flat.index_select(0, self.cells)

    def spread(self, rows: Tensor) -> Tensor:
        """`[rows, ...]` gives `[B, Q, ...]`."""
        return (rows if self.owners is None else rows.index_select(0, self.owners)).unflatten(0, self.grid)

    def share(self, segments: Tensor) -> Tensor:
        """`[B, ...]` gives `[rows, ...]`: each row gets its segment's."""
        if self.cells is None:
            return segments[:, None].expand(*self.grid, *segments.shape[1:]).flatten(0, 1)
        return segments.index_select(0, self.cells // self.grid[1])

    def times(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        """Each row's `[heads, M]` times its segment's `[heads, M, N]`: `[rows, heads, N]`."""
        if self.cells is None:
            return self.pick((self.spread(vectors).transpose(1, 2) @ matrices).transpose(1, 2))
        segment = self.cells // self.grid[1]
        if 2 * len(segment) < self.grid[0]:
            return (vectors[:, :, None] @ matrices[segment])[:, :, 0]
        # Pack the rows of each segment to the left, so that the product skips the grid's empty columns.
        order = segment.argsort(stable=True)
        column = torch.empty_like(order)
        column[order] = torch.arange(len(order)) - torch.searchsorted(segment[order], segment[order])
        packed = vectors.new_zeros(self.grid[0], vectors.shape[1], int(column.max()) + 1, vectors.shape[2])
        packed[segment, :, column] = vectors
        return (packed @ matrices)[segment, :, column]
