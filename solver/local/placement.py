"""Places the nodes of one window, in a given order, each in the earliest slot that it can take.

All times here are the direction's own. A node's `base` is the time at which it would stand in the
window's first slot. Nodes outside the window, and those not yet placed, count with their old times.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from shadowfill.solver.local.direction import FULL_LANE, LANE_BITS, Direction

_PLACED, _UNPLACED, _WAITING = range(3)


class Stuck(Exception):
    """The order cannot be carried out."""


class Placement:
    """`eagerness` is the delay that making a merge may cost; with None, merges stay as they are."""

    def __init__(
        self,
        direction: Direction,
        ii: int,
        times: list[int],
        bases: list[int],
        merged: bytes,
        slots: int,
        eagerness: int | None,
    ):
        self.direction, self.ii, self.times, self.bases = direction, ii, times, bases
        self.merged, self.slots, self.eagerness = bytearray(merged), slots, eagerness
        # Each shape's bits cover the context before the window, the window, and room to overrun it.
        self._span = 1 << (2 * slots + 4 * direction.reach + 160).bit_length()
        self._origin = 2 * direction.reach
        self._last_slot = self._span - 2 * self._origin
        self._collisions = direction.collisions(self._span)
        self._barred = 0
        self._wait_slots = 0
        self._state = bytearray(len(times))
        self._pool: Counter[tuple[str, int]] = Counter()
        self._clause_members: dict[int, int] = {}
        self._pressure = 0
        self._ones: Sequence[int] = ()
        self._full = self._almost_full = 0
        self._same_slot: dict[int, list[int]] = {}
        self._gaps_filled, self._floor = True, 0

    def limit_pressure(self, lanes: int) -> None:
        """`lanes` holds, by slot and set, the excess over the limit plus `FULL_LANE - 1`."""
        self._pressure, self._ones = lanes, self.direction.ones(self.slots)
        sets = range(len(self.direction.network.sets))
        every_lane = self._ones[self.slots] * sum(1 << LANE_BITS * lane for lane in sets)
        self._full = every_lane * FULL_LANE
        self._almost_full = self._full - every_lane

    def occupy(self, node: int, slot: int) -> None:
        self._barred |= self._collisions[self.shape_of(node)] << slot + self.direction.reach
        if node in self.direction.clause:
            self._clause_members[slot] = node

    def shape_of(self, node: int) -> int:
        merge = self.direction.merge[node]
        return (
            self.direction.merged_shape[merge]
            if merge >= 0 and self.merged[merge]
            else self.direction.shape[node]
        )

    def is_barred(self, node: int, slot: int) -> bool:
        barred = self._barred >> self.shape_of(node) * self._span + self._origin + slot & 1
        return bool(barred) or (node in self.direction.clause and self._spoils_clause(node, slot))

    def run(self, order: Sequence[int], gaps_filled: bool = True) -> None:
        """A node whose predecessors are not yet placed pulls them ahead."""
        self._gaps_filled = gaps_filled
        state, direction = self._state, self.direction
        network, forwards = direction.network, direction.sign > 0
        first_wait, end_of_waits, partners = network.first_wait, network.end_of_waits, direction.partner
        for node in order:
            state[node] = _UNPLACED
            if not forwards and first_wait <= node < end_of_waits:
                self._same_slot.setdefault(self.times[node] - self.bases[node], []).append(node)
        stack = list(reversed(order))
        while stack:
            node = stack.pop()
            if not state[node]:
                continue
            missing: list[int] = []
            if first_wait <= node < end_of_waits:
                self._try_wait(node, missing)
            elif partners[node] >= 0:
                self._try_part(node, missing)
            else:
                earliest = self._earliest(node, missing)
                waits = self._open_waits(node, missing) if direction.waits[node] else None
                if not missing:
                    self._place((node,), direction.shape[node], earliest, waits)
            if missing:
                if state[node] == _WAITING:
                    raise Stuck
                state[node] = _WAITING
                stack.append(node)
                stack += missing

    def _earliest(self, node: int, missing: list[int]) -> int:
        times, bases, state, direction = self.times, self.bases, self._state, self.direction
        earliest = base = bases[node]
        for source, latency in direction.before[node]:
            if state[source] and bases[source] == base:
                missing.append(source)
            elif times[source] + latency > earliest:
                earliest = times[source] + latency
        for source, latency, distance in direction.carried[node]:
            shift = distance * self.ii
            if state[source] and bases[source] - shift == base:
                missing.append(source)
            elif times[source] + latency - shift > earliest:
                earliest = times[source] + latency - shift
        for source, latency, distance, merges in direction.conditional[node]:
            shift = distance * self.ii
            if state[source] and bases[source] - shift == base:
                missing.append(source)
            elif times[source] + latency - shift > earliest and all(map(self.merged.__getitem__, merges)):
                earliest = times[source] + latency - shift
        return earliest - base

    def _open_waits(self, node: int, missing: list[int]) -> tuple[int, int, list[int]]:
        """The first slot after the waits that are placed, the first slot for the others, and those."""
        after, ready, unplaced = 0, 0, []
        base = self.bases[node]
        for wait, distance in self.direction.waits[node]:
            shift = distance * self.ii
            if self._state[wait] and self.bases[wait] - shift == base:
                ready = max(ready, self._earliest(wait, missing))
                unplaced.append(wait)
            else:
                after = max(after, self.times[wait] + 1 - shift - base)
        return after, ready, unplaced

    def _try_wait(self, wait: int, missing: list[int]) -> None:
        """Forwards, the first op that needs a wait places it. Backwards, waits of one slot stay together."""
        old_slot = self.times[wait] - self.bases[wait]
        if self.direction.sign > 0:
            network = self.direction.network
            for need in network.problem.waits[wait - network.first_wait].needs:
                if self._state[need.op] and self.bases[need.op] + need.distance * self.ii == self.bases[wait]:
                    return
        waits = self._same_slot.get(old_slot, [wait])
        ready = max(self._earliest(member, missing) for member in waits)
        if not missing:
            slot = self._first_wait_slot(ready)
            self._place_waits(waits, slot, max(slot, old_slot) if self.direction.sign > 0 else slot)

    def _first_wait_slot(self, ready: int) -> int:
        wait_shape = self.direction.shape[self.direction.network.first_wait]
        free = ~(self._barred >> wait_shape * self._span + self._origin + ready) | self._wait_slots >> ready
        return ready + (free & -free).bit_length() - 1

    def _place_waits(self, waits: Iterable[int], first: int, last: int, late: bool = False) -> None:
        """In a slot that has a wait already if there is one, else in the first or last that is free."""
        within = (2 << last - first) - 1
        choices = self._wait_slots >> first & within
        wait_shape = self.direction.shape[self.direction.network.first_wait]
        if not choices:
            choices = (
                ~(self._barred >> wait_shape * self._span + self._origin + first) & within if late else 1
            )
        slot = first + choices.bit_length() - 1
        self._wait_slots |= 1 << slot
        self._barred |= self._collisions[wait_shape] << slot + self.direction.reach
        for wait in waits:
            self.times[wait], self._state[wait] = self.bases[wait] + slot, _PLACED

    def _try_part(self, node: int, missing: list[int]) -> None:
        direction, merged = self.direction, self.merged
        partner, merge = direction.partner[node], direction.merge[node]
        are_together = self._state[partner] and self.bases[partner] == self.bases[node]
        if are_together and (merged[merge] or self.eagerness is not None):
            was_merged, merged[merge] = merged[merge], True
            alone = self._earliest(node, missing)
            earliest = max(alone, self._earliest(partner, missing))
            ends = self._open_waits(node, missing), self._open_waits(partner, missing)
            if missing:
                merged[merge] = was_merged
                return
            waits = max(ends[0][0], ends[1][0]), max(ends[0][1], ends[1][1]), ends[0][2] + ends[1][2]
            shape = direction.merged_shape[merge]
            if self.eagerness is not None:
                start = max(earliest, waits[0], waits[1])
                apart = self._first_free(direction.shape[node], max(alone, ends[0][0], ends[0][1]))
                merged[merge] = self._first_free(shape, start) <= apart + self.eagerness
            if merged[merge]:
                self._place((node, partner), shape, earliest, waits)
                return
        parts = [partner, node] if are_together and node in direction.behind_partner else [node]
        for part in parts:
            earliest, waits = self._earliest(part, missing), self._open_waits(part, missing)
            if missing:
                return
            if part in direction.behind_partner:
                lead = self.times[direction.partner[part]] + direction.behind_partner[part]
                earliest = max(earliest, lead - self.bases[part])
            self._place((part,), direction.shape[part], earliest, waits)

    def _first_free(self, shape: int, earliest: int) -> int:
        free = ~(self._barred >> shape * self._span + self._origin + earliest)
        return earliest + (free & -free).bit_length() - 1

    def _place(
        self, nodes: tuple[int, ...], shape: int, slot: int, waits: tuple[int, int, list[int]] | None
    ) -> None:
        direction, node = self.direction, nodes[0]
        first_wait_slot = 0
        if slot < self._floor:
            slot = self._floor
        if waits:
            slot = max(slot, waits[0])
            if waits[2]:
                first_wait_slot = self._first_wait_slot(waits[1])
                slot = max(slot, first_wait_slot + 1)
        while True:
            free = ~(self._barred >> shape * self._span + self._origin + slot)
            slot += (free & -free).bit_length() - 1
            if slot > self._last_slot:
                raise Stuck
            if (direction.pooled and not self._pool_has_room(shape, slot)) or (
                node in direction.clause and self._spoils_clause(node, slot)
            ):
                slot += 1
            elif not self._full or not (blocked_until := self._take_registers(nodes, slot)):
                break
            else:
                slot = max(slot + 1, blocked_until)
        self._barred |= self._collisions[shape] << slot + direction.reach
        if not self._gaps_filled:
            self._floor = slot
        if direction.pooled:
            self._pool.update(self._pooled_units(shape, slot))
        if node in direction.clause:
            self._clause_members[slot] = node
        for member in nodes:
            self.times[member], self._state[member] = self.bases[member] + slot, _PLACED
        if waits and waits[2]:
            self._place_waits(waits[2], first_wait_slot, slot - 1, late=True)

    def _take_registers(self, nodes: tuple[int, ...], slot: int) -> int:
        """Moves the nodes in the pressure profile and returns 0, or else the slot after the last full one."""
        times, direction, ones, slots, ii = self.times, self.direction, self._ones, self.slots, self.ii
        forwards = direction.sign > 0
        new = slot if slot < slots else slots
        change = old = 0
        olds = [times[node] for node in nodes]
        for node in nodes:
            base = self.bases[node]
            old = times[node] - base
            if old != new:
                change += direction.net[node] * (ones[new] - ones[old])
                for weight, others in direction.shared[node]:
                    if forwards:
                        end = max([times[other] + distance * ii for other, distance in others]) - base
                        if end < old or end < new:
                            change += weight * (ones[max(end, new)] - ones[max(end, old)])
                    else:
                        end = min([times[other] - distance * ii for other, distance in others]) - base
                        if end > 0 and (end > old or end > new):
                            change += weight * (ones[min(end, new)] - ones[min(end, old)])
            times[node] = base + new
        pressure = self._pressure + change
        if change and new < old and (overfull := pressure & self._full & change + self._almost_full):
            for node, time in zip(nodes, olds, strict=True):
                times[node] = time
            return (overfull.bit_length() - 1) // direction.slot_bits + 1
        self._pressure = pressure
        return 0

    def _pooled_units(self, shape: int, slot: int) -> list[tuple[str, int]]:
        uses = (use for use in self.direction.shapes[shape] if use.resource in self.direction.pooled)
        return [
            (use.resource, slot + use.start + cycle)
            for use in uses
            for cycle in range(use.cycles + use.drain)
        ]

    def _pool_has_room(self, shape: int, slot: int) -> bool:
        units, wanted = self.direction.network.problem.resources, Counter(self._pooled_units(shape, slot))
        return all(self._pool[unit] + count <= units[unit[0]] for unit, count in wanted.items())

    def _spoils_clause(self, node: int, slot: int) -> bool:
        members, clause = self._clause_members, self.direction.clause[node]
        first = last = slot
        while members.get(first - 1) in clause.members:
            first -= 1
        while members.get(last + 1) in clause.members:
            last += 1
        earlier = [members[place] for place in range(first, slot)] + [node]
        later = [node] + [members[place] for place in range(slot + 1, last + 1)]
        return first < last and any((one, other) in clause.conflicts for one in earlier for other in later)
