"""The soft networks, held against the golden model."""

import os
import runpy
import subprocess
import sys
from random import Random
from xml.etree import ElementTree

import pytest

import slrnn
from slrnn import InputError
from slrnn.sim import GoldenModel, Scanner
from tests.machines import ARCHS, KINDS, computed, random_machine, random_network

if not os.environ.get("CI"):
    pytest.importorskip("torch", reason="the extra learn is not installed")

import torch

from slrnn.learning.modules import FirstOrder, SecondOrder

torch.set_num_threads(1)
TOMITA4 = slrnn.catalog.MACHINES["tomita4"]


def values_of(scores):
    return [sum(int(score > 0) << bit for bit, score in enumerate(row)) for row in scores.tolist()]


def assert_same_outputs(module, network, values):
    inputs, _ = module.batch([map(network.input.symbol, values)])
    assert values_of(module(inputs)[0]) == list(computed(network, values))


@pytest.mark.parametrize("seed", range(20))
def test_a_module_made_from_a_network_gives_its_outputs_and_turns_back_into_it(seed):
    random = Random(seed)
    machine = random_machine(random, KINDS[seed % 4])
    built = slrnn.synthesize(machine, arch=ARCHS[seed % 5], effort="low").network
    for network in (built, random_network(random, scale=[5, 10**6][seed % 2])):
        values = [random.randrange(network.input.size) for _ in range(100)]
        for kind in [FirstOrder, SecondOrder][network.order - 1 :]:
            module = kind.from_network(network)
            assert_same_outputs(module, network, values)
            assert slrnn.equiv(module.to_network(), network).equal


def test_a_matcher_keeps_its_patterns():
    patterns = slrnn.PatternSet([r"ab+c", r"\d\d"])
    network = slrnn.synthesize(patterns, bytes_per_clock=2, effort="low").network
    module, text = SecondOrder.from_network(network), b"xabbc 7 42.."
    beats = [0b11 << 16 | text[n + 1] << 8 | text[n] for n in range(0, len(text), 2)]
    assert_same_outputs(module, network, beats)
    assert Scanner(module.to_network()).verdicts([b"abbc", b"a42", b"ac"]) == [1, 2, 0]


def test_each_string_is_scored_at_its_own_end():
    network = slrnn.synthesize(TOMITA4, effort="low").network
    module, strings = SecondOrder.from_network(network), ["", "100", "1000", [0, 0, 0, 1], "0"]
    assert values_of(module(*module.batch(strings))) == [1, 1, 0, 0, 1]
    assert values_of(module(*module.batch([""]))) == [1]


@pytest.mark.parametrize("kind", ["moore", "mealy"])
@pytest.mark.parametrize("readout", [0, 1, 2])
@pytest.mark.parametrize("order", [FirstOrder, SecondOrder])
def test_the_network_of_random_weights_is_the_limit_of_a_high_gain(order, readout, kind):
    module = order("abc", 3, readout=readout, outputs=2, kind=kind, seed=readout).double()
    module.W.data += 0.3  # So that not every neuron dies.
    module.gain = 1e9
    network, values = module.to_network(), Random(0).choices(range(3), k=50)
    if order is SecondOrder:
        # With no neuron on, every sum is exactly 0, where no gain makes a sigmoid hard.
        model, latches = GoldenModel(network), GoldenModel(network).initial()
        for time, value in enumerate(values):
            latches, _ = model.step(latches, torch.tensor([[value & 1, value >> 1]]).bool().numpy())
            if not latches.any():
                values = values[: time + 1]
                break
    assert_same_outputs(module, network, values)
    assert network.max_weight < 100


def test_training_repairs_a_network_made_for_another_grammar():
    start = slrnn.synthesize(slrnn.catalog.MACHINES["tomita1"], arch="second-order-one-hot")
    module = SecondOrder.from_network(start.network)
    parity = slrnn.catalog.MACHINES["parity"]
    even = slrnn.recognizer([(s, x, s ^ x) for s in (0, 1) for x in (0, 1)], accept=0)
    assert not slrnn.equiv(module.to_network(), even).equal
    torch.manual_seed(0)
    inputs = torch.randint(2, (32, 6, 1))
    wanted = 1.0 - inputs.cumsum(1) % 2
    module.gain, module.noise = 1.0, 0.5
    optimizer = torch.optim.Adam(module.parameters(), 0.1)
    for _ in range(200):
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(module(inputs), wanted).backward()
        optimizer.step()
    assert slrnn.equiv(module.to_network(), even).equal
    assert not slrnn.equiv(module.to_network(), parity).equal


@pytest.mark.slow
def test_the_example_shows_that_parity_needs_more_than_first_order(root, tmp_path, capsys):
    example = runpy.run_path(root / "examples" / "first_against_second_order.py")
    options = ["--seeds", "2", "--steps", "200", "--plot", str(tmp_path / "plot.svg")]
    example["main"](["parity", *options])
    row = capsys.readouterr().out.splitlines()[-1].split(" | ")
    assert (row[1], row[2], row[4]) == ("no", "0 fit, 0 exact", "2 fit, 2 exact |")
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}polyline")) == 3 * (2 + 1)


def diverged():
    module = FirstOrder("01", 2)
    module.W.data[0, 0] = float("nan")
    return module


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FirstOrder([1, "1"], 2), "would both be called '1'"),
        (lambda: FirstOrder("01", 0), "at least 1"),
        (lambda: FirstOrder("01", 2, init=[1]), "for each of the 2 neurons"),
        (lambda: FirstOrder("01", 2, outputs=2), "a recognizer has one output"),
        (lambda: FirstOrder("01", 2).batch(["012"]), "unknown symbol '2'"),
        (lambda: FirstOrder("01", 2)(torch.zeros(3, 4)), r"must be \(strings, time, 1\)"),
        (lambda: FirstOrder("01", 2)(torch.zeros(1, 4, 1), torch.tensor([5])), "from 0 to 4"),
        (lambda: (m := FirstOrder("01", 2, kind="mealy"))(*m.batch(["", "1"])), "empty string"),
        (lambda: FirstOrder.from_network(SecondOrder("01", 2).to_network()), "use SecondOrder"),
        (lambda: FirstOrder.from_network(TOMITA4), "Network"),
        (lambda: SecondOrder.from_network(random_network(Random(0), scale=2**99)), "too large"),
        (lambda: diverged().to_network(), "not all finite"),
    ],
)
def test_a_wrong_request_is_refused_by_name(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_without_torch_the_message_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; import slrnn.cli, slrnn.learning.modules"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'slrnn[learn]'" in result.stderr.splitlines()[-1]
