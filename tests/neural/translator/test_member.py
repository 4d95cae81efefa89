import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import torch
import transformers
from safetensors.torch import load

from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from apecore.storage.files import write_json
from neural import corrector, downloads
from neural.corrector import DECODING, Decoding, load_member, member_folder
from neural.hugging_face import load_pretrained
from tests.tiny_translators import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_translator_is_whole(family, untrained, toy, runtime, tmp_path):
    member = untrained(family)
    member.network.half().float()
    member.network.mark.data += 0.5
    member.save(tmp_path)
    loaded = load_member(tmp_path, runtime)
    batch = member.collate([member.example(toy.tune.mt[0], toy.tune.src[0], toy.tune.pe[0])[0]])
    batch = {name: torch.from_numpy(array).to(member.device) for name, array in batch.items()}
    assert loaded.network.loss(batch).item() == pytest.approx(member.network.loss(batch).item(), abs=1e-3)
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".spm", ".model"}


@pytest.mark.parametrize("family", FAMILIES)
def test_it_starts_as_the_model_that_transformers_loads(family, untrained, tiny_translator):
    ids, ours = torch.tensor([[7, 8, 9]]), untrained(family).network.cpu().pretrained
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny_translator(family))
    logits = [model(ids, decoder_input_ids=ids, is_mt=ids > 7).logits for model in (ours, theirs)]
    assert torch.allclose(*logits, atol=1e-5)


def test_weights_in_pytorchs_older_format_are_read_as_tensors_alone(tiny_translator, tmp_path):
    shutil.copytree(tiny_translator("marian"), tmp_path, dirs_exist_ok=True)
    weights = load((tmp_path / "model.safetensors").read_bytes())
    (tmp_path / "model.safetensors").unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    _, model = load_pretrained(tmp_path, "AutoModelForSeq2SeqLM")
    assert torch.equal(model.lm_head.weight, weights["model.shared.weight"])
    torch.save(weights | {"other": Fraction(1, 2)}, tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="Cannot load the pretrained model"):
        load_pretrained(tmp_path, "AutoModelForSeq2SeqLM")


def test_a_segment_is_sampled_alike_whatever_its_neighbours(translator, toy):
    mt, src = [*toy.tune.mt[:8], ["zq", "ø", "w1"], ["w3", '<a href="x">', "bad"]], toy.tune.src[:10]
    together = translator.samples(mt, src, 8)
    assert any(len(set(map(tuple, drawn))) > 1 for drawn in together)
    with ThreadPoolExecutor(3) as pool:
        alone = pool.map(lambda words, source: translator.samples([words], [source], 8)[0], mt, src)
        assert list(alone) == together


def test_a_narrow_mode_loads_the_first_editor_and_the_translator(translator, trained, toy, runtime, tmp_path):
    trained("editor").save(member_folder(tmp_path, 1))
    translator.save(member_folder(tmp_path, 3))
    write_json(tmp_path / DECODING, {"fast": Decoding(3, 8, draws=((1, 1), (8, 1)), narrow=True)})
    assert corrector.load(tmp_path, runtime, "fast").ter(toy.tune) < corpus_ter(toy.tune.mt, toy.tune.pe) / 2


def test_a_segment_with_too_many_pieces_is_left_alone(translator):
    mt = ["a1b2c3d4e5"] * 100
    assert translator.samples([mt], [[]], 3) == [[mt] * 3]


def test_the_hosts_state_is_left_alone(translator, runtime, tmp_path, capfd):
    def state():
        logging = transformers.logging
        settings = logging.get_verbosity(), logging.is_progress_bar_enabled(), logging.set_tqdm_hook(None)
        return torch.get_rng_state().tolist(), torch.get_default_dtype(), torch.get_num_threads(), settings

    translator.save(tmp_path)
    before = state()
    assert load_member(tmp_path, runtime).samples([["bad"]], [[]], 2)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_code_in_a_models_folder_is_not_run(translator, runtime, tmp_path):
    translator.save(tmp_path)
    folder = tmp_path / "pretrained"
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    own = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"},
    }
    (folder / "config.json").write_text(json.dumps(config | own))
    with pytest.raises(UserError, match="Cannot load the pretrained model"):
        load_member(tmp_path, runtime)
    assert not (tmp_path / "ran").exists()


def test_what_is_missing_is_named(translator, runtime, tmp_path, monkeypatch):
    translator.save(tmp_path)
    shutil.copyfile(tmp_path / "weights.safetensors", tmp_path / "pretrained/model.safetensors")
    with pytest.raises(UserError, match="lacks weights"):
        load_member(tmp_path, runtime)
    monkeypatch.setattr(downloads, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r'pip install "\.\[pretrained\]"'):
        load_member(tmp_path, runtime)
