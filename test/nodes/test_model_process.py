import subprocess
import sys

# In place of the nodes, four threads take memory at once. The C library then lists its heaps.
JOBS = """
import ctypes, threading
from concurrent.futures import ThreadPoolExecutor
from focusgraph_ros.nodes import model_process

def run_jobs(*_):
    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda size: (bytearray(size), together.wait()), [10_000] * 4))
    ctypes.CDLL(None).malloc_stats()

model_process.main_of = run_jobs
model_process.main()
"""


def test_all_jobs_share_one_heap():
    result = subprocess.run([sys.executable, "-c", JOBS], capture_output=True, text=True, check=True)
    assert result.stderr.count("Arena ") == 1
