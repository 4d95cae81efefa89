import subprocess
import sys

HOST = """
import sys
from tasks.cache import machine
machine._has_driver = lambda: True
print(*machine.probe("auto"), "torch" in sys.modules, sep="\\n")
"""


def test_the_device_is_found_with_a_reason_and_without_torch_in_the_parent():
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True, check=True)
    device, words, has_torch = done.stdout.splitlines()
    assert words.startswith({"cpu": "the CPU: ", "cuda": "cuda ("}[device]) and has_torch == "False"
