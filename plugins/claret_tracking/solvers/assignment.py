"""The exact solver of sparse assignment problems in which rows and columns may stay unmatched."""

import heapq

import numpy as np

from claret import Array
from claret.runtime import kernel


def assign(rows: Array, columns: Array, costs: Array, shape: tuple[int, int]) -> Array:
    """Each row's column, or -1, in the matching of least cost. Staying unmatched costs nothing."""
    useful = np.flatnonzero(costs < 0)
    useful = useful[np.argsort(rows[useful], kind="stable")]
    starts = np.searchsorted(rows[useful], np.arange(shape[0] + 1))
    return _augment(starts, columns[useful].astype(np.int64), costs[useful].astype(float), shape[1])


@kernel
def _augment(starts: Array, columns: Array, costs: Array, width: int) -> Array:
    """Add one row at a time along the shortest augmenting path (Jonker and Volgenant 1987).

    Dijkstra's search runs on the reduced costs c − u − v ≥ 0. It ends at a free column, or at a
    row that gives up its column, whichever is nearer.
    """
    height = len(starts) - 1
    column_of, row_of = np.full(height, -1), np.full(width, -1)
    u, v = np.zeros(height), np.zeros(width)
    distance, reached_from = np.zeros(width), np.full(width, -1)
    seen_by, settled_by, settled = np.full(width, -1), np.full(width, -1), np.full(width, -1)
    for new in range(height):
        heap = [(np.inf, -1)]
        row, length, count = new, 0.0, 0
        shortest, last_row, last_column = np.inf, new, -1
        while True:
            if length - u[row] < shortest:
                shortest, last_row, last_column = length - u[row], row, -1
            for edge in range(starts[row], starts[row + 1]):
                column = columns[edge]
                through = length + costs[edge] - u[row] - v[column]
                if through >= shortest or settled_by[column] == new:
                    continue
                if row_of[column] < 0:
                    shortest, last_row, last_column = through, row, column
                elif seen_by[column] != new or through < distance[column]:
                    distance[column], reached_from[column], seen_by[column] = through, row, new
                    heapq.heappush(heap, (through, column))
            length, column = heapq.heappop(heap)
            while length < shortest and settled_by[column] == new:
                length, column = heapq.heappop(heap)
            if length >= shortest:
                break
            settled_by[column], settled[count] = new, column
            row, count = row_of[column], count + 1
        u[new] = shortest
        for column in settled[:count]:
            u[row_of[column]] += shortest - distance[column]
            v[column] -= shortest - distance[column]
        row, column = last_row, last_column
        while True:
            released, column_of[row] = column_of[row], column
            if column >= 0:
                row_of[column] = row
            if row == new:
                break
            row, column = reached_from[released], released
    return column_of
