"""Finds the small vectors of a function that cross blocks, and where they are live.

Instruction selection works block by block. Between blocks it carries a vector of illegal elements,
such as `<4 x i8>`, *spread* over one register a lane, unless the IR has *packed* it into words.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import networkx as nx

from shadowfill.ir.llvm_ir import IntegerShape, IrFunction, IrStatement, shape_of

Form = Literal["packed", "spread"]

LANE_MOVES = ("phi", "shufflevector", "insertelement", "extractelement")
CASTS = (
    *("bitcast", "trunc", "zext", "sext", "fptrunc", "fpext", "addrspacecast"),
    *("uitofp", "sitofp", "fptoui", "fptosi", "ptrtoint", "inttoptr"),
)


@dataclass(frozen=True)
class Features:
    """SDWA lets a VALU instruction pick a byte of its operands and of its result."""

    has_16_bit: bool
    has_sdwa: bool

    @staticmethod
    def of(cpu: str) -> "Features":
        numbered = re.match(r"gfx(\d+)(?:[0-9a-f]{2}$|-)", cpu)
        if numbered:
            generation = int(numbered[1])
        else:
            generation = 8 if re.match("carrizo|fiji|iceland|polaris|stoney|tonga", cpu) else 7
        return Features(has_16_bit=generation >= 8, has_sdwa=8 <= generation <= 10)

    def small(self, type_: str) -> IntegerShape | None:
        """The shape of a vector whose elements fit no register class."""
        shape = shape_of(type_)
        legal = (1, 16) if self.has_16_bit else (1,)
        return shape if shape and shape.is_vector and shape.width < 32 and shape.width not in legal else None


@dataclass(frozen=True, eq=False)
class Webs:
    """The small vectors of `function`, as a chip with `features` sees them."""

    function: IrFunction
    features: Features

    @cached_property
    def shapes(self) -> Mapping[str, IntegerShape]:
        values = self.function.values.items()
        return {name: shape for name, value in values if (shape := self.features.small(value.type))}

    def reads(self, name: str) -> Iterator[tuple[IrStatement, str]]:
        """Each user and the block in which it reads; a PHI reads at the end of the block before."""
        for user in self.function.users[name]:
            if user.opcode != "phi":
                yield user, user.block
            else:
                pairs = zip(user.operands, user.incoming, strict=True)
                yield from ((user, block) for operand, block in pairs if operand.text == name)

    @cached_property
    def crossing(self) -> tuple[str, ...]:
        """The values whose form is to be chosen: PHIs, and all that are read in another block."""
        return tuple(
            name
            for name in self.shapes
            if (value := self.function.values[name]) is not self.function.blocks[value.block][-1]
            and (value.opcode == "phi" or any(block != value.block for _, block in self.reads(name)))
        )

    @cached_property
    def webs(self) -> list[frozenset[str]]:
        """The crossing values, grouped where PHIs, shuffles, inserts, extracts or casts join them."""
        joins: nx.Graph[str] = nx.Graph()
        joins.add_nodes_from(self.crossing)
        for name, value in self.function.values.items():
            if value.opcode in LANE_MOVES + CASTS:
                sources = [each.text for each in value.operands if each.text in self.function.values]
                joins.add_edges_from((name, each) for each in sources if {name, each} & self.shapes.keys())
        groups = (frozenset(group.intersection(self.crossing)) for group in nx.connected_components(joins))
        return [group for group in groups if group]

    @cached_property
    def flow(self) -> "nx.DiGraph[str]":
        successors: dict[str, Iterable[str]] = {
            block: self.function.successors(block) for block in self.function.blocks
        }
        return nx.DiGraph(successors)

    @cached_property
    def loops(self) -> list[set[str]]:
        """The blocks of each loop, inner ones too."""
        loops = []
        regions = [self.flow]
        while regions:
            region = regions.pop()
            for members in nx.strongly_connected_components(region):
                loop = region.subgraph(members).copy()
                if loop.number_of_edges():
                    entered = [block for block in members if set(self.flow.pred[block]) - members]
                    loop.remove_edges_from(list(loop.in_edges(entered or members)))
                    regions.append(loop)
                    loops.append(members)
        return loops

    def loop_depth(self, *blocks: str) -> int:
        """How many loops hold all the blocks."""
        return sum(loop.issuperset(blocks) for loop in self.loops)

    @cached_property
    def live_in(self) -> Mapping[str, set[str]]:
        """The values that the edges into each block carry, its PHIs included."""
        live: dict[str, set[str]] = {block: set() for block in self.function.blocks}
        for name in self.crossing:
            value = self.function.values[name]
            if value.opcode == "phi":
                live[value.block].add(name)
            waiting = [block for _, block in self.reads(name)]
            while waiting:
                block = waiting.pop()
                if block != value.block and name not in live[block]:
                    live[block].add(name)
                    waiting += self.flow.pred[block]
        return live
