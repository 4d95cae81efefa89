"""The peer of the phrase benchmarks: Moses as its own users run it, with its fastest decoder, moses2."""

import os
from pathlib import Path

from benchmarks.timing import Cost, measure

ROOT = os.environ.get("MOSES_ROOT")
DECODE = "-threads 1 -search-algorithm 1 -cube-pruning-pop-limit 10"
PRELUDE = 'set -e; export LC_ALL=C OMP_NUM_THREADS=1 PATH="$MOSES_ROOT/bin:$PATH"; S="$MOSES_ROOT/scripts"\n'
TRAIN = rf"""exec >train.log 2>&1
for file in train.mt train.pe dev.mt dev.pe; do
    $S/tokenizer/escape-special-chars.perl <"$1/$file" >$file
done
paste train.mt train.pe | sed 's/\t/ ||| /' >pairs
fast_align -i pairs -d -o -v >forward.align
fast_align -i pairs -d -o -v -r >reverse.align
mkdir model
$S/ems/support/symmetrize-fast-align.perl forward.align reverse.align train.mt train.pe model/aligned \
    grow-diag-final-and symal
lmplz -o 3 -S 300M <train.pe >lm.arpa
$S/training/train-model.perl --root-dir . --corpus train --f mt --e pe --first-step 4 --last-step 9 \
    --alignment grow-diag-final-and --max-phrase-length 4 --reordering distance --cores 1 \
    --lm 0:3:$PWD/lm.arpa:8
CreateProbingPT --input-pt model/phrase-table.gz --output-dir probing --num-scores 4 --log-prob
build_binary lm.arpa lm.bin
sed -E "s/^6$/2/; s/lm.arpa/lm.bin/; s,PhraseDictionaryMemory(.*) path=[^ ]*,ProbingPT\1 path=$PWD/probing," \
    model/moses.ini >moses2.ini
$S/training/mert-moses.pl $PWD/dev.mt $PWD/dev.pe $MOSES_ROOT/bin/moses2 $PWD/moses2.ini \
    --mertdir $MOSES_ROOT/bin --working-dir $PWD/tune --no-filter-phrase-table --predictable-seeds \
    --mertargs "--sctype TER" --decoder-flags "{DECODE}"
"""


def _shell(script: str, folder: Path, *arguments: Path) -> Cost:
    return measure(["bash", "-c", PRELUDE + script, "peer", *arguments], cwd=folder)


def train(data: Path, folder: Path) -> Cost:
    folder.mkdir()
    return _shell(TRAIN, folder, data)


def decode(mt: Path, folder: Path) -> Cost:
    """Only moses2 itself is charged for, not the escaping."""
    _shell('$S/tokenizer/escape-special-chars.perl <"$1" >input', folder, mt)
    cost = _shell(f"moses2 -f tune/moses.ini {DECODE} <input >output 2>decode.log", folder)
    return cost._replace(output=_shell("$S/tokenizer/deescape-special-chars.perl <output", folder).output)
