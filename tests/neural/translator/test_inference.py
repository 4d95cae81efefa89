import pytest
import torch

from neural.networks.batch import to_device
from neural.translator import attention, inference, int8
from tests.tiny_translators import FAMILIES

# Each step's rows: the row of the last step that it continues, and its new piece.
FORKS = [[(0, 7), (0, 8), (1, 9)], [(1, 10), (2, 11), (2, 7)], [(0, 9), (2, 8)]]


@pytest.fixture(params=["float", "as on a GPU", "int8"])
def tolerance(request, monkeypatch, runtime):
    if request.param == "int8" and not int8.has_int8(torch.device(runtime.device)):
        pytest.skip("this device has no fast int8")
    for module in (inference, int8):
        monkeypatch.setattr(module, "has_int8", lambda _: request.param == "int8")
    if request.param == "as on a GPU":
        monkeypatch.setattr(inference, "attend", attention.attend_by_copying)
        monkeypatch.setattr(inference, "_unpadded", lambda batch: [batch])
    return 0.05 if request.param == "int8" else 1e-4


def batch_of(member, segments):
    return to_device(member.collate([member.example(*segment)[0] for segment in segments]), member.device)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_branch_has_the_states_of_the_models_own_forward_pass(family, tolerance, untrained, toy):
    member, segments = untrained(family), [(toy.tune.mt[0], toy.tune.src[0]), (["bad", "ø", "zq"], [])]
    network, rows = member.network, [(0, []), (1, [])]
    with torch.inference_mode():
        decoder = inference.Decoder(inference.for_inference(network), batch_of(member, segments), 20)
        for step in [[(0, piece), (1, piece)] for piece in member.design.prompt.start] + FORKS:
            rows = [(rows[parent][0], [*rows[parent][1], piece]) for parent, piece in step]
            states = decoder.step(*torch.tensor(step, device=member.device).T)
            for (segment, pieces), found in zip(rows, states, strict=True):
                alone, previous = batch_of(member, [segments[segment]]), decoder.paths.new_tensor([pieces])
                expected = network.decode(previous, network.encode(alone), alone["present"])[0, -1]
                assert (found - expected).norm() < tolerance * expected.norm()


@pytest.mark.skipif(not int8.has_int8(torch.device("cpu")), reason="this CPU has no fast int8")
@pytest.mark.parametrize("after_relu", [False, True])
def test_the_largest_products_do_not_overflow(after_relu):
    weight, bias = torch.tensor([[1.0], [-1.0]]).repeat(1, 67), torch.tensor([3.0, 0.0])
    inputs = torch.tensor([[5.0], [0.0]]).repeat(1, 67)
    found = int8.linear(weight, bias, after_relu)(inputs)
    assert torch.allclose(found, inputs @ weight.T + bias)


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_in_int8_no_bit_depends_on_the_neighbours(family, untrained, toy):
    member = untrained(family)
    if not int8.has_int8(member.device):
        pytest.skip("this device has no fast int8")
    segments = [*zip(toy.tune.mt[:20], toy.tune.src, strict=False), (["bad"] * 40, [])]

    @torch.inference_mode()
    def states(segments):
        decoder, rows = (
            inference.Decoder(network, batch_of(member, segments), 99),
            torch.arange(len(segments)),
        )
        return [decoder.step(rows, torch.full_like(rows, piece)) for piece in (7, 8, 9)][-1]

    network = inference.for_inference(member.network)
    assert torch.equal(states(segments), torch.cat([states([segment]) for segment in segments]))


def test_a_network_in_training_is_sampled_with_its_present_weights_and_left_as_it_was(untrained, toy):
    member, segments = untrained("t5"), (toy.tune.mt[:2], toy.tune.src[:2], 4)
    member.network.train().prepare_training(0.5)
    before, state = member.samples(*segments), torch.get_rng_state()
    assert member.samples(*segments) == before
    assert member.network.training and torch.equal(torch.get_rng_state(), state)
    member.network.pretrained.decoder.block[0].layer[2].DenseReluDense.wo.weight.data *= -9
    assert member.samples(*segments) != before
