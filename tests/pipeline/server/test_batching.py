import asyncio

from pipeline.server.batching import Batcher


def run(requests):
    batches = []

    def invert(numbers):
        batches.append(numbers)
        return [1 / number for number in numbers]

    async def ask():
        return await asyncio.gather(*map(Batcher(invert), requests), return_exceptions=True)

    return asyncio.run(ask()), batches


def test_concurrent_requests_are_one_batch():
    assert run([[1, 2], [], [4]]) == ([[1, 0.5], [], [0.25]], [[1, 2, 4]])


def test_a_request_that_breaks_the_work_fails_alone():
    answers, _ = run([[1], [2], [0], [4], [5]])
    assert isinstance(answers.pop(2), ZeroDivisionError) and answers == [[1], [0.5], [0.25], [0.2]]
