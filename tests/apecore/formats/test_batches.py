from apecore.errors import UserError
from apecore.formats.batches import Batch, run_together


def file(done, text, **fields):
    batch = Batch([text], [text], [1], **fields)
    yield batch
    done.append(batch.results[0])


def test_small_files_share_a_batch():
    sizes, done = [], []
    files = ((at, file(done, str(at))) for at in range(2500))
    assert not any(error for _, error in run_together(files, lambda mt, *_: sizes.append(len(mt)) or mt))
    assert (sizes, done) == ([2000, 500], list(map(str, range(2500))))


def test_a_file_that_breaks_the_engine_fails_alone_and_a_dead_engine_is_given_up():
    def run(texts):
        def engine(lines):
            calls.append(lines)
            if any("bad" in line for line in lines):
                raise UserError("broken")
            return lines

        calls = []
        files = ((text, file([], text, missing=[0])) for text in texts)
        return [text for text, error in run_together(files, lambda mt, *_: mt, engine) if error], len(calls)

    assert run(["a", "bad", "b"]) == (["bad"], 4)
    assert run(["bad"] * 100) == (["bad"] * 100, 4)
