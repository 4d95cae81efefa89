import pytest


@pytest.fixture(scope="session")
def training_options():
    """`training_options(folder)`: the arguments that train on the triples in `folder`."""

    def options(folder):
        splits = [word for split in ("train", "dev", "test") for word in (f"--{split}", str(folder / split))]
        return ["TrainChainedAPE", *splits, "--source-lang", "en", "--target-lang", "de", "--output", "model"]

    return options


@pytest.fixture(scope="session")
def phrase_run(corpus, training_options, luigi_command, tmp_path_factory):
    """A folder with the `model` and `work` of a phrase-only run, and its result. Copy it to change it."""
    folder = tmp_path_factory.mktemp("phrase-run")
    return folder, luigi_command(*training_options(corpus), "--stages", "phrase", cwd=folder)


@pytest.fixture(scope="session")
def phrase_model(phrase_run):
    return phrase_run[0] / "model"
