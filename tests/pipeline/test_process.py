import subprocess
import sys

FAILS_AFTER_A_PROGRESS_BAR = """
import sys
from tqdm import tqdm
from apecore.errors import UserError
from pipeline import cli
from pipeline.commands import status

def run(args):
    tqdm(disable=True)
    raise UserError("The cause.")

status.run, sys.argv[1:] = run, ["status"]
cli.main()
"""


def test_no_warning_follows_the_cause_of_an_error():
    result = subprocess.run(
        [sys.executable, "-c", FAILS_AFTER_A_PROGRESS_BAR], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (1, "Error: The cause.\n")
