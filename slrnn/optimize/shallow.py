"""One-hot networks whose logic has no more than a given number of levels of LUTs.

Each next-state and output bit gets a tree of its own, which the tuner can then shrink and share.
Some bit may read too many states for any such tree. Then the network gets *groups*: redundant
neurons, each on in several states. A group can be used only if its own next value has a tree too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from slrnn.graphs import breadth_first
from slrnn.lowering import TECHNOLOGIES
from slrnn.network import Behaviour, Lut, Network, is_new_value, new_value
from slrnn.optimize.settling import settled_table
from slrnn.optimize.tuning.state_functions import LutTree, States, TreeFinder
from slrnn.optimize.tuning.vectors import CareSets
from slrnn.options import SynthesisOptions
from slrnn.synthesis import Candidate, StateTable
from slrnn.synthesis.covers import Minimizer, output_covers
from slrnn.synthesis.second_order import plain_moves, second_order
from slrnn.workers import Stop

_MOST_LATE = 8  # bits that need groups; with more, the depth is taken to be out of reach
_MOST_GROUPS = 60  # that are tried, as each takes a search and slows the others


def shallow_candidate(
    one_hot: Candidate, behaviour: Behaviour, levels: int, options: SynthesisOptions, stop: Stop
) -> tuple[Candidate, tuple[Lut, ...]] | None:
    """Give a network with the states of `one_hot`, and LUTs for it, if the search finds them."""
    table = settled_table(one_hot, behaviour)
    sinks = [number for number, state in enumerate(table.states) if not state.members]
    search = _Search(table, sinks[0] if sinks else None, levels, options, stop)
    late = search.late()
    if len(late) == 1 and isinstance(late[0], frozenset) and not sinks:
        # One state needs no neuron, and so no tree.
        search = _Search(table, min(late[0]), levels, options, stop)
        late = search.late()
    return None if late else search.built()


_Root = int | States  # an output bit, or the next value of the latch that is on in these states


class _Search:
    def __init__(
        self,
        table: StateTable,
        zero: int | None,
        levels: int,
        options: SynthesisOptions,
        stop: Stop,
    ) -> None:
        self._table, self._zero, self._levels, self._stop = table, zero, levels, stop
        self._work = options.allowance.tree_work
        self._finder = TreeFinder(
            table.space, TECHNOLOGIES[options.tuned_for].lut_inputs, options.seed
        )
        self._latches = [frozenset([s]) for s in range(len(table.states)) if s != zero]
        self._roots: list[_Root] = [*range(table.machine.output.width), *self._latches]
        self._trees: dict[_Root, LutTree] = {}

    def late(self) -> list[_Root]:
        """Search for every root's tree, and give the roots that are left without one."""
        late = []
        for root in self._roots:
            if not self._found(root, self._work // 10):
                late.append(root)
            if len(late) > _MOST_LATE:
                return late
        groups = dict.fromkeys(group for root in late for group in self._groups_for(root))
        for group in sorted(groups, key=len)[:_MOST_GROUPS]:
            self._latches.append(group)
            if not self._found(group, self._work // 50):
                self._latches.pop()
        failed: list[_Root] = []
        for root in late:
            if len(failed) > 1 or not self._found(root, self._work):
                failed.append(root)
        return failed

    def _found(self, root: _Root, work: int) -> bool:
        if not self._stop.due and (
            tree := self._finder.tree(self._function(root), self._latches, self._levels, work)
        ):
            self._trees[root] = tree
        return root in self._trees

    def _function(self, root: _Root) -> CareSets:
        if isinstance(root, int):
            return [(state.zeros[root], state.ones[root]) for state in self._table.states]
        return [(~inputs, inputs) for inputs in self._table.leading_into(root)]

    def _groups_for(self, root: _Root) -> Iterator[States]:
        """Propose the sets of states in which `root` is the same function, or has the same term.

        Their halves come too, since a smaller group is likelier to have a tree.
        """
        function, every = self._function(root), frozenset(range(len(self._table.states)))
        alike = defaultdict(list)
        for state, care_set in enumerate(function):
            alike[care_set].append(state)
        zeros, ones = zip(*function, strict=True)
        minimizer = Minimizer(self._table.space, None, Random(0), tries=2)
        covers = [minimizer.cover(*x, invertible=False) for x in ((ones, zeros), (zeros, ones))]
        for listed in [*alike.values(), *(p.listed for cover in covers for p in cover.products)]:
            states = sorted(min(frozenset(listed), every.difference(listed), key=len))
            for part in (states, states[: len(states) // 2], states[len(states) // 2 :]):
                # A LUT inverts for free, and the zero state must have no latch on.
                group = every.difference(part) if self._zero in part else frozenset(part)
                if len(group) > 1:
                    yield group

    def built(self) -> tuple[Candidate, tuple[Lut, ...]]:
        table, zero = self._table, self._zero
        needed = breadth_first(self._roots, lambda root: self._trees[root].latches)
        groups = [group for group in self._latches if len(group) > 1 and group in needed]
        moves, outputs = plain_moves(table, zero=zero), output_covers(table, zero=zero)
        candidate = second_order(table, moves, outputs, zero=zero, groups=groups)
        latches = [latch for latch in self._latches if latch in needed]
        return candidate, _luts(candidate.network, latches, self._trees)


def _luts(
    network: Network, latches: Sequence[States], trees: Mapping[_Root, LutTree]
) -> tuple[Lut, ...]:
    """Name the LUTs of `trees`. The first neurons of `network` are the `latches`, in order."""
    names: dict[LutTree | int | States, str] = dict(enumerate(network.inputs))
    names |= {on: neuron.name for on, neuron in zip(latches, network.neurons, strict=False)}
    free, luts = network.namespace(), list[Lut]()

    def add(name: str, tree: LutTree) -> None:
        for read in tree.reads:
            if isinstance(read, LutTree) and read not in names:
                names[read] = free.claim("lut")
                add(names[read], read)
        luts.append(Lut(name, tuple(names[read] for read in tree.reads), tree.table))

    for on in latches:
        add(new_value(names[on]), trees[on])
    for bit, name in enumerate(network.outputs):
        if not is_new_value(name):
            add(name, trees[bit])
    constant = [Lut(new_value(neuron.name), (), 1) for neuron in network.neurons[len(latches) :]]
    return (*luts, *constant)
