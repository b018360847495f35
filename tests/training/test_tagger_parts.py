"""The tagger's noise and its rounding to int8."""

import torch

from explorer.methods.encoding import Window
from explorer.training.quantise import LARGEST, Int8Linear, round_columns
from explorer.training.tagger_task import with_junk


def test_junk_goes_into_one_sentence_and_every_word_stays_in_its_own():
    window = Window([0, 1, 2, 3, 4, 5, 6, 0], [(0, 1), (1, 2), (2, 3)], [(1, 3), (3, 4), (4, 7)])
    torch.manual_seed(0)
    for _ in range(100):
        noisy = with_junk(window, [9])
        sentences = [noisy.ids[start:end] for start, end in noisy.tokens]
        assert [[each for each in ids if each != 9] for ids in sentences] == [[1, 2], [3], [4, 5, 6]]
        assert [ids.count(9) for ids in sentences if 9 in ids] == [len(noisy.ids) - len(window.ids)]


def test_rounding_with_the_inputs_in_mind_beats_rounding_to_the_nearest():
    torch.manual_seed(0)
    inputs = torch.randn(500, 40) @ torch.randn(40, 200) + torch.randn(500, 200)
    weight = 4 * torch.randn(30, 200)
    whole = round_columns(weight, inputs.T @ inputs / len(inputs))
    assert torch.equal(whole, whole.round()) and whole.abs().max() <= LARGEST
    assert (inputs @ (whole - weight).T).norm() < 0.7 * (inputs @ (weight.round() - weight).T).norm()


@torch.no_grad()
def test_a_loud_feature_and_a_silent_one_are_both_survived():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 16), torch.randn(300, 64) * torch.tensor([100.0, 0.0, *[1.0] * 62])
    error = Int8Linear(linear, inputs, 0.26)(inputs) - linear(inputs)
    assert error.norm() < 0.03 * linear(inputs).norm()
