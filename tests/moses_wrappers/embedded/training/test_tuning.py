import pytest

from apecore.storage.corpus import Corpus
from moses_wrappers.config import Config
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.training.tuning import tune
from moses_wrappers.files import INI
from moses_wrappers.objective import scores
from moses_wrappers.settings import PhraseSettings


@pytest.mark.parametrize("metric", ["ter", "bleu", "both"])
def test_lowers_the_error_of_the_weights_of_moses(reference, shared, metric):
    dev, settings = Corpus.load(shared / "data/wmt-en-de-it/dev"), PhraseSettings(metric=metric)
    model, untuned = Model.read(reference), Config.read(reference / INI)._replace(table_limit=20)
    tuned = tune(model, untuned, dev.mt[:300], dev.pe[:300], settings)
    before, after = (
        scores(model.decoder(c, settings).best(dev.mt[300:]), dev.pe[300:], metric) for c in (untuned, tuned)
    )
    assert after["error"] < before["error"] - 0.5
