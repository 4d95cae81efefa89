"""Stages that only wait, to test how runs are scheduled and stopped without training anything."""

import json
import os
import signal
import time
from pathlib import Path

import luigi

from apecore.errors import UserError
from pipeline.luigi_tasks import setup as luigi_setup
from pipeline.luigi_tasks.entry import EntryTask, option
from tasks.cache.stage import Stage
from tasks.job import Job

luigi_setup.install()


class Wait(Stage):
    name = "wait"
    resumable = uses_cores = True
    index = luigi.IntParameter()
    behaviour = luigi.Parameter()

    def inputs(self):
        return {"index": self.index, "behaviour": self.behaviour}

    @staticmethod
    def build(out, index, behaviour):
        started = time.time()
        Path(f"started-{index}").touch()
        if behaviour == "fail" and index == 0:
            raise UserError("toy.txt, line 3: the cause")
        if behaviour == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        try:
            # "meet" ends only if two stages run side by side.
            while behaviour == "hang" or (behaviour == "meet" and len(list(Path().glob("started-*"))) < 2):
                time.sleep(0.02)
            time.sleep(0.2)
        except KeyboardInterrupt:
            time.sleep(0.2)
            (out / "checkpoint").touch()
            raise
        with Path("builds").open("a") as builds:
            print(json.dumps([started, time.time(), index]), file=builds)
        return {}


class Toy(EntryTask):
    behaviour = option("")

    def requires(self):
        job = Job(str(Path(self.work_dir).absolute()), "", "de", runtime=self.runtime)
        return [Wait(job, index, self.behaviour) for index in range(3)]

    def delivered(self):
        return Path("result").exists()

    def deliver(self):
        Path("result").touch()

    def summary(self):
        return ["The toy is done."]
