import subprocess
import sys


def test_importing_changes_no_global_state():
    program = """
import os, numba, numpy, sklearn.base, polars
get_state = lambda: (dict(os.environ), numpy.random.get_state()[1].tolist())
expected = get_state()
from nervura import *
assert get_state() == expected
"""
    subprocess.run([sys.executable, "-c", program], check=True)
