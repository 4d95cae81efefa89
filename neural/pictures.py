"""Where a network looks while it edits, as in figure 2 of Bérard et al. (2017)."""

from typing import Any

import torch

from apecore.storage.corpus import Corpus
from apecore.text.edits import apply_edits
from apecore.text.operations import INS
from neural.corrector import NeuralCorrector
from neural.member import EditMember
from neural.networks.batch import to_device

SIDES = {"src": "source", "mt": "MT"}
PICTURES = 3
CANDIDATES = 40
READABLE_LENGTHS = range(5, 15)


@torch.inference_mode()
def attention_pictures(corrector: NeuralCorrector, tune: Corpus) -> list[dict[str, Any]]:
    """The first `EditMember`'s, for the first few short segments that the corrector edits."""
    member = next((member for member in corrector.members if isinstance(member, EditMember)), None)
    if not member:
        return []
    pairs = zip(tune.mt, tune.src or [[] for _ in tune.mt], strict=True)
    short = [(mt, src) for mt, src in pairs if len(mt) in READABLE_LENGTHS and len(src) < 20][:CANDIDATES]
    proposals = corrector.edits([mt for mt, _ in short], [src for _, src in short])
    pictures = []
    for (mt, src), edits in [pair for pair in zip(short, proposals, strict=True) if pair[1]][:PICTURES]:
        example = member.example(mt, src, apply_edits(mt, edits))
        side, weights = member.network.attention(to_device(member.collate([example]), member.device))
        _, _, kinds, touched = example
        steps = [
            f"INS({word})" if kind == INS else ("KEEP", "DEL")[kind]
            for kind, word in zip(kinds[:-1], touched, strict=True)
        ]
        pictures.append(
            {
                "title": f"Attention over the {SIDES[side]} while editing: {' '.join(mt)}",
                "rows": [*steps, "EOS"],
                "columns": [*example[side == "src"], "(end)"],
                "weights": [[round(weight, 3) for weight in row] for row in weights[0].tolist()],
            }
        )
    return pictures
