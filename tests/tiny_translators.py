"""Translators of each family, tiny and with random weights, in folders like those of the hub."""

import io
import json
from itertools import product

import sentencepiece
import torch
import transformers

FAMILIES = ("t5", "flan-t5", "marian", "m2m100", "nllb", "mbart", "mbart50")
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
# Pieces that no test's training data uses, and which can therefore be borrowed.
SPARE = [mark + "qx" + "".join(end) for mark in ("", "▁") for end in product("abcdefghi", repeat=2)]


def write_translator(family, lines, folder):
    folder.mkdir(parents=True, exist_ok=True)
    trained = io.BytesIO()
    lines = [*lines, "translate English to German: abcdefghijklmnopqrstuvwxyz 0123456789 a. b, %"]
    options = {"model_type": "bpe", "vocab_size": 150, "hard_vocab_limit": False, "character_coverage": 1}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=trained, minloglevel=2, num_threads=1, **options
    )
    cutter = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    pieces = [*map(cutter.id_to_piece, range(3, len(cutter))), *SPARE]
    tokenizer = _tokenizer(family, pieces, trained.getvalue(), folder)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(1)
    config = _config(family, tokenizer, len(tokenizer) + 110)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    if family == "flan-t5":  # As it is on the hub, which is what switches off the scaling of its output.
        saved = json.loads((folder / "config.json").read_text()) | {"tie_word_embeddings": False}
        (folder / "config.json").write_text(json.dumps(saved))
    return folder


def _tokenizer(family, pieces, cutter, folder):
    def scored(special):
        return [(piece, -1.0) for piece in special + pieces]

    def numbered(special):
        return {piece: id for id, piece in enumerate(special + pieces)}

    if family in ("t5", "flan-t5"):
        return transformers.T5Tokenizer(scored(SPECIAL[1:]), extra_ids=1)
    if "mbart" in family:
        kind = transformers.MBartTokenizer if family == "mbart" else transformers.MBart50Tokenizer
        return kind(scored(SPECIAL))
    if family == "nllb":
        return transformers.NllbTokenizer(numbered(SPECIAL), [])
    model, vocabulary = folder / "source.spm", folder / "vocab.json"
    model.write_bytes(cutter)
    vocabulary.write_text(json.dumps(numbered(SPECIAL)))
    if family == "marian":
        return transformers.MarianTokenizer(str(model), str(model), str(vocabulary))
    return transformers.M2M100Tokenizer(str(vocabulary), str(model))


def _config(family, tokenizer, size):
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    shared = {"vocab_size": size, "d_model": 32, "pad_token_id": pad, "eos_token_id": end}
    if family in ("t5", "flan-t5"):
        shared |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family != "t5" else {}
        return transformers.T5Config(
            d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=pad, **shared
        )
    for side in ("encoder", "decoder"):
        shared |= {f"{side}_layers": 2, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 64}
    shared |= {"max_position_embeddings": 512, "scale_embedding": True, "init_std": 0.2}
    if family == "marian":
        return transformers.MarianConfig(decoder_start_token_id=pad, **shared)
    return (transformers.MBartConfig if "mbart" in family else transformers.M2M100Config)(**shared)
