from functools import reduce
from operator import xor
from random import Random

import pytest

from slrnn.optimize.tuning.packing import LutNode
from slrnn.optimize.tuning.trees import searched_tree

WORK = 100_000_000


def columns(bits):
    """For each variable, the mask of the truth table's rows on which it is 1."""
    return [sum(1 << row for row in range(2**bits) if row >> bit & 1) for bit in range(bits)]


def root_of(nodes, bits):
    """The mask of the rows on which the last node is 1, worked out one row at a time."""
    ones = 0
    for row in range(2**bits):
        values = [row >> bit & 1 for bit in range(bits)]
        for reads, table in nodes:
            values.append(table >> sum(values[read] << pin for pin, read in enumerate(reads)) & 1)
        ones |= values[-1] << row
    return ones


def search(bits, ones, shape, care=None, work=WORK):
    care = 2**2**bits - 1 if care is None else care
    return searched_tree(columns(bits), (care & ~ones, care & ones), [0] * bits, shape, work, 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_hidden_tree_is_matched_wherever_it_matters(seed):
    random, bits = Random(seed), 10
    hidden = [LutNode(random.sample(range(bits), 3), random.getrandbits(8)) for _ in range(3)]
    hidden.append(LutNode(range(bits, bits + 3), 0b1110_1000))
    ones, care = root_of(hidden, bits), random.getrandbits(2**bits)
    nodes = search(bits, ones, (4, 2), care)
    assert len(nodes) == 5
    assert root_of(nodes, bits) & care == ones & care


def test_a_function_of_six_bits_fits_a_lut_of_six_and_not_of_four():
    ones = Random(0).getrandbits(63) | 1 << 63
    assert root_of(search(6, ones, (6, 1)), 6) == ones
    assert search(6, ones, (4, 1), work=WORK // 100) is None


def test_one_wrong_row_is_not_overlooked():
    parity = reduce(xor, columns(11)[:4])
    assert root_of(search(11, parity, (4, 1)), 11) == parity
    assert search(11, parity ^ 1 << 2000, (4, 1), work=WORK // 100) is None
