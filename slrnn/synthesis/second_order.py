"""The one-hot second-order network: a neuron for each state, the OR of (state AND guard).

Each neuron comes from a *cover*, its next-state function as a sum of products. One state, `zero`,
may have no neuron and be the code with all latches off.
"""

from collections.abc import Sequence, Set
from random import Random

from slrnn.machine import ANY
from slrnn.network import Neuron, Term, combined
from slrnn.synthesis.candidate import Candidate
from slrnn.synthesis.covers import Cover, Minimizer, Product, plain_cover
from slrnn.synthesis.draft import Draft
from slrnn.synthesis.table import StateTable


def second_order(
    table: StateTable,
    moves: dict[int, Cover],
    outputs: Sequence[Cover],
    *,
    zero: int | None,
    groups: Sequence[frozenset[int]] = (),
) -> Candidate:
    """Build the network. `moves` has the next-state cover of each state but `zero`.

    Each of `groups` is a set of states, without `zero`, that gets one more neuron. It comes after
    the states' own, and is on in all of the set. No gate reads it, but LUTs may.
    """
    draft = Draft(table)
    names = {state: draft.names.claim(table.name(state), prefix="s") for state in sorted(moves)}
    constant = draft.names.claim("one")

    def terms(product: Product, weight: int) -> list[Term]:
        line = None if product.cube == ANY else draft.line(product.cube)
        if not product.others:
            return [Term(weight, names[state], line) for state in product.listed]
        everywhere = names.values() if zero is None else [constant]
        excepted = [Term(-weight, names[state], line) for state in product.listed]
        return [Term(weight, name, line) for name in everywhere] + excepted

    def neuron(name: str, cover: Cover, states: Set[int]) -> Neuron:
        total = terms(Product(ANY, (), others=True), 1) if cover.inverted else []
        for product in cover.products:
            total += terms(product, -1 if cover.inverted else 1)
        return Neuron(name, 0, combined(total), int(not states.isdisjoint(table.initial)))

    neurons = [neuron(name, moves[state], {state}) for state, name in names.items()]
    shared = {draft.names.claim(f"group{number}"): on for number, on in enumerate(groups)}
    for name, on in shared.items():
        cover = plain_cover(table, dict(enumerate(table.leading_into(on))), zero)
        neurons.append(neuron(name, cover, on))
    if any(term.signal == constant for neuron in neurons for term in neuron.terms):
        neurons.append(Neuron(constant, 0, (Term(1, constant),), 1))
    copies = tuple((names[s],) if s in names else () for s in range(len(table.states)))
    draft.read_out(outputs, copies)
    codes = tuple(
        ((*own, *(name for name, on in shared.items() if state in on)),)
        for state, own in enumerate(copies)
    )
    return Candidate("second-order", table, draft.finish(2, neurons), codes)


def plain_moves(table: StateTable, *, zero: int | None) -> dict[int, Cover]:
    """Cover the transitions as they stand. An input with no next state turns every neuron off."""
    entering = enumerate(table.entering())
    return {state: plain_cover(table, on, zero) for state, on in entering if state != zero}


def small_moves(
    table: StateTable, *, default: int, zero: int | None, seed: int, tries: int
) -> dict[int, Cover]:
    """Give minimized covers, which settle the don't-cares so that the network stays one-hot.

    Each cover may spread over unspecified inputs, and those it takes are then closed to the later
    ones. What is left at the end leads to `default`, which must be `zero` if there is one.
    """
    space, count = table.space, len(table.states)
    minimizer = Minimizer(space, zero, Random(seed), tries)
    entering = table.entering()
    taken = [table.directed(state) for state in range(count)]
    # The inverse of a cover is 1 with no neuron on, and that takes the constant neuron. It is worth
    # having in place of a state's neuron, but not on top of them all.
    invertible = zero is None or bool(table.states[zero].members)
    moves = {}
    for target in sorted(range(count), key=lambda state: (state == default, -len(entering[state]))):
        if target == zero:
            continue
        on = [entering[target].get(state, space.never) for state in range(count)]
        off = [closed & ~ones for closed, ones in zip(taken, on, strict=True)]
        if target == default:
            on = [~zeros for zeros in off]
        moves[target] = minimizer.cover(on, off, invertible=invertible)
        taken = [a | b for a, b in zip(taken, moves[target].by_state(space, count), strict=True)]
    return moves
