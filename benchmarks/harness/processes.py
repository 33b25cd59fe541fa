"""Wall time and peak memory of whole Python processes."""

import os
import subprocess
import sys
import time

import numpy as np

PREAMBLE = r"""
import re
def get_peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
"""
NERVURA_PROGRAM = """
import atexit
from nervura.cli import run
atexit.register(lambda: print(f"\\n{get_peak_memory()}"))
run()
"""


def time_program(program, *arguments, repeat_count=3, **environment):
    """Return the median wall time, and the median of each number on the last line of output."""
    command = [sys.executable, "-c", PREAMBLE + program, *map(str, arguments)]
    measurements = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        process = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, check=True
        )
        numbers = process.stdout.splitlines()[-1].split() if process.stdout else []
        measurements.append([time.perf_counter() - start_time, *map(float, numbers)])
    return np.median(measurements, axis=0)


def time_command(*arguments, **options):
    """Return the seconds and the peak memory in bytes of `nervura ARGUMENTS`."""
    return time_program(NERVURA_PROGRAM, *arguments, **options)
