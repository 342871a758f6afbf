"""A binary heap of whole numbers by their costs, for kernels."""

from typing import NamedTuple

import numpy as np

from fst.jit import inner, wide


class Heap(NamedTuple):
    """Place 0 of `items` holds their number. Of equal costs, the lower item comes first."""

    items: np.ndarray
    costs: np.ndarray


@inner
def _precedes(heap: Heap, at: int, item: int, cost: float) -> bool:
    return heap.costs[at] < cost or (heap.costs[at] == cost and heap.items[at] < item)


@inner
def push(heap: Heap, item: int, cost: float) -> None:
    """The caller sees to it that there is space."""
    at = heap.items[0] = heap.items[0] + 1
    while at > 1 and not _precedes(heap, at >> 1, item, cost):
        heap.items[at], heap.costs[at] = heap.items[at >> 1], heap.costs[at >> 1]
        at >>= 1
    heap.items[at], heap.costs[at] = item, cost


@inner
def pop(heap: Heap) -> tuple[int, float]:
    """Take the cheapest item from a heap that is not empty."""
    cheapest, size = (heap.items[1], heap.costs[1]), heap.items[0] - 1
    item, cost, at = heap.items[size + 1], heap.costs[size + 1], wide(1)
    while 2 * at <= size:
        child = 2 * at
        if child < size and _precedes(heap, child + 1, heap.items[child], heap.costs[child]):
            child += 1
        if not _precedes(heap, child, item, cost):
            break
        heap.items[at], heap.costs[at], at = heap.items[child], heap.costs[child], child
    heap.items[at], heap.costs[at], heap.items[0] = item, cost, size
    return cheapest
