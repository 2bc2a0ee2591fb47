from dataclasses import replace
from random import Random

import pytest

import slrnn
from slrnn import InputError, LimitError
from slrnn.catalog import MACHINES, NETWORKS
from tests.machines import ARCHS, KINDS, all_strings, due, random_machine, random_network


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.sampled(3)
def test_a_machine_comes_back_from_its_network(read_text, kind):
    for seed in range(25):
        machine = random_machine(Random(seed), kind)
        network = slrnn.synthesize(machine, arch=ARCHS[seed % 5]).network
        extracted = slrnn.extract(network)
        assert slrnn.equiv(extracted, network) == slrnn.Equivalence(equal=True)
        assert slrnn.equiv(machine, extracted)
        assert slrnn.synthesize(extracted, effort="low").states == len(extracted.states)
        dot = read_text(slrnn.machine_text(extracted), "m.dot")
        assert slrnn.equiv(dot, network) == slrnn.Equivalence(equal=True)
        assert slrnn.equiv(read_text(slrnn.machine_text(extracted, "kiss2"), "m.kiss2"), network)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mealy", "moore", "recognizer"])
def test_one_planted_edge_is_found_by_a_shortest_input(kind):
    found = 0
    for seed in range(60):
        random = Random(seed)
        machine = random_machine(random, kind, most_states=4, complete=True)
        rows = list(machine.transitions)
        place = random.randrange(len(rows))
        rows[place] = replace(rows[place], target=random.randrange(len(machine.states)))
        other = replace(machine, transitions=tuple(rows))
        result = slrnn.equiv(slrnn.synthesize(machine).network, other)
        values = [machine.input.value(symbol) for symbol in result.counterexample]
        assert result.equal or list(due(machine, values)) != list(due(other, values))
        same_up_to = 3 if result.equal else min(3, len(values) - 1)
        for string in all_strings(machine.input, same_up_to):
            assert list(due(machine, string)) == list(due(other, string))
        found += not result.equal
    assert found >= 8


def test_odd_symbols_survive_dot(read_text):
    odd = ["a/b", " x", "ε", "0,1", '"', "\\n", "\n", "&amp;", "{|}", "<b>"]
    rows = [(a, b, b) for a in odd for b in odd]
    for machine in (
        slrnn.moore(rows, outputs={s: s for s in odd}),
        slrnn.mealy([(*r, r[0]) for r in rows]),
    ):
        back = read_text(slrnn.machine_text(machine), "m.dot")
        assert (back.input, back.output) == (machine.input, machine.output)
        assert slrnn.equiv(back, machine) == slrnn.Equivalence(equal=True)


def test_symbols_are_matched_by_name_not_by_code():
    one = slrnn.mealy([("s", "b", "s", "y"), ("s", "c", "s", "z")])
    other = slrnn.mealy([("s", "a", "s", "x"), ("s", "b", "s", "y"), ("s", "c", "s", "z")])
    assert slrnn.equiv(one, other) == slrnn.Equivalence(equal=True, partial=True)
    wrong = slrnn.equiv(slrnn.mealy([("s", "a", "s", "y"), ("s", "b", "s", "z")]), other)
    assert (wrong.counterexample, wrong.outputs) in [(("a",), ("y", "x")), (("b",), ("z", "y"))]


def test_a_recognizer_rejects_a_symbol_that_it_lacks():
    narrow = slrnn.synthesize(slrnn.recognizer([("s", "a", "s")], accept="s")).network
    wide = slrnn.recognizer([("s", "a", "s"), ("s", "b", "s")], accept="s")
    assert slrnn.equiv(narrow, wide).counterexample == ("b",)


def test_sources_with_nothing_in_common_are_not_called_equal():
    with pytest.raises(InputError, match="no input symbol in common"):
        slrnn.equiv(MACHINES["parity"], slrnn.mealy([("s", "a", "s", "0")]))


def test_past_the_budget_the_answer_is_unknown():
    network = NETWORKS["parity-eq11"][0]
    with pytest.raises(LimitError):
        slrnn.equiv(network, MACHINES["parity"], budget=50)
    with pytest.raises(LimitError, match="unknown"):
        slrnn.extract(network, budget=50)


def test_a_first_order_network_takes_one_more_neuron_in_second_order():
    for seed in range(30):
        network = random_network(Random(seed))
        converted = slrnn.to_second_order(network)
        assert converted.order == 2
        assert len(converted.neurons) == len(network.neurons) + (network.order == 1)
        assert slrnn.equiv(network, converted)
