"""A machine as a Graphviz picture that can be read: chains joined, large ones cut down."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

import graphviz
import numpy as np

from fst.packed import Machine

MAX_STATES = 30
MAX_EDGES = 60
_MAX_OUT = 8  # edges drawn from one state
_MAX_ARCS = 200  # that are looked at from one state
_MAX_LINES = 4  # labels on one edge
_MARK = "#d62728"


def picture(
    machine: Machine,
    label: Callable[[int], str],
    marked: Collection[int] = (),
    names: Mapping[int, str] | None = None,
    max_states: int = MAX_STATES,
) -> graphviz.Digraph:
    """`label` gives the text of an arc. `marked` arcs are red and always drawn.

    States that only pass one arc on to another are left out, unless states have `names`.
    """
    entering = np.bincount(machine.target, minlength=len(machine.final))
    passes = (
        (entering == 1) & (np.diff(machine.first) == 1) & np.isinf(machine.final) & (names is None)
    )
    passes[0] = False
    graph = graphviz.Digraph(
        graph_attr={"rankdir": "LR", "nodesep": "0.15", "ranksep": "0.25", "fontname": "Helvetica"},
        node_attr={
            "shape": "circle",
            "fontname": "Helvetica",
            "fontsize": "10",
            "margin": "0.03",
            "width": "0.2",
            "height": "0.2",
        },
        edge_attr={"fontname": "Helvetica", "fontsize": "11", "arrowsize": "0.6"},
    )
    shown, queue, edges, is_cut = {0}, [(0, 0)], 0, False
    while queue:
        depth, state = heapq.heappop(queue)
        texts: dict[tuple[int, bool], list[str]] = defaultdict(list)
        arcs = range(machine.first[state], machine.first[state + 1])
        order = sorted(arcs, key=lambda arc: (arc not in marked, machine.cost[arc]))
        for arc in order[:_MAX_ARCS]:
            text, cost, is_marked = label(arc), machine.cost[arc], arc in marked
            while passes[machine.target[arc]]:
                arc = machine.first[machine.target[arc]]
                text, cost = text + label(arc), cost + machine.cost[arc]
            text = " ".join(text.split()) or ("" if names else "ε")
            parts = (text[:60], f"{cost:.2f}" if abs(cost) >= 0.005 else "")
            texts[int(machine.target[arc]), is_marked].append(" / ".join(filter(None, parts)))
        left_out = len(order[_MAX_ARCS:])
        for at, ((target, is_marked), lines) in enumerate(texts.items()):
            has_room = (
                at < _MAX_OUT
                and edges < MAX_EDGES * max_states / MAX_STATES
                and (target in shown or len(shown) < max_states)
            )
            if not (is_marked or has_room):
                left_out += len(lines)
                continue
            lines = (
                lines
                if len(lines) <= _MAX_LINES
                else [*lines[: _MAX_LINES - 1], f"… {len(lines) - _MAX_LINES + 1} more"]
            )
            colour = {"color": _MARK, "fontcolor": _MARK, "penwidth": "2"} if is_marked else {}
            graph.edge(str(state), str(target), _plain(lines), **colour)
            edges += 1
            if target not in shown:
                shown.add(target)
                heapq.heappush(queue, (depth + 1, target))
        style = {"shape": "box", "style": "rounded"} if names else {}
        style |= {"peripheries": "2"} if np.isfinite(machine.final[state]) else {}
        style |= {"style": "rounded,filled", "fillcolor": "#dde8f5"} if state == 0 else {}
        graph.node(str(state), _plain([names.get(state, "") if names else ""]), **style)
        if left_out:
            graph.node(f"more{state}", f"+{left_out:,}", shape="plaintext", fontcolor="gray40")
            graph.edge(str(state), f"more{state}", style="dotted", color="gray40")
            is_cut = True
    if is_cut:
        graph.attr(label=f"part of {len(machine.final):,} states and {len(machine.cost):,} arcs")
    return graph


def _plain(lines: list[str]) -> str:
    """Text that Graphviz reads neither as markup nor as escapes."""
    printable = ("".join(x if x.isprintable() else " " for x in line) for line in lines)
    return graphviz.nohtml(
        "\\n".join(x.replace("\\", "\\\\").replace("&", "&amp;") for x in printable)
    )
