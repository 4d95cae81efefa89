"""Check that this machine's GPU trains, resumes and applies a model, and time it.

It takes a few minutes, on the bundled example, and downloads nothing unless --translator names a model.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", default="cuda", help="cuda (default) or cuda:N; cpu tries the steps on tiny networks")
    add("--translator", metavar="NAME", help="a folder, a name on the hub or none; default: an untrained one")
    add("--threads", metavar="N", type=int, help="for the CPU; default: all cores")


def run(args: Namespace) -> None:
    from pipeline.gpu_check import GpuCheck
    from pipeline.runtime import make_runtime

    with TemporaryDirectory(prefix="check-gpu-") as folder:
        GpuCheck(make_runtime(args.device, args.threads, None), args.translator, Path(folder)).run()
