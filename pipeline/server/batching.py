"""Doing the work of concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pipeline.post_editor import BATCH_SIZE


class _Job(NamedTuple):
    items: list
    answers: asyncio.Future


class Batcher[Item, Answer]:
    """Calls `work` in a thread, on all that has arrived while it was busy. A lone request never waits."""

    def __init__(self, work: Callable[[list[Item]], list[Answer]], workers: int = 1) -> None:
        self._work, self._max_workers = work, workers
        self._threads = ThreadPoolExecutor(workers)  # Its own, so that work that hangs holds up no other.
        self._waiting: deque[_Job] = deque()
        self._workers: set[asyncio.Task[None]] = set()

    async def __call__(self, items: list[Item]) -> list[Answer]:
        if not items:
            return []
        job = _Job(items, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._max_workers:
            self._workers.add(asyncio.create_task(self._drain()))
        return await job.answers

    async def _drain(self) -> None:
        while self._waiting:
            jobs, size = [], 0
            while self._waiting and size < BATCH_SIZE:
                jobs.append(self._waiting.popleft())
                size += len(jobs[-1].items)
            await self._run(jobs)

    async def _run(self, jobs: list[_Job]) -> None:
        jobs = [job for job in jobs if not job.answers.done()]  # The others have timed out.
        if not jobs:
            return
        items = [item for job in jobs for item in job.items]
        try:
            answers = await asyncio.wrap_future(self._threads.submit(self._work, items))
        except Exception as error:
            # Halve the batch, so that a segment that breaks the work fails its own request alone.
            if len(jobs) > 1:
                await self._run(jobs[: len(jobs) // 2])
                await self._run(jobs[len(jobs) // 2 :])
            elif not jobs[0].answers.done():
                jobs[0].answers.set_exception(error)
            return
        start = 0
        for job in jobs:
            if not job.answers.done():
                job.answers.set_result(answers[start : start + len(job.items)])
            start += len(job.items)
