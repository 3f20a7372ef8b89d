"""Measurements other than a race."""

import ctypes
import gc
import multiprocessing
import re
import time
import timeit
from pathlib import Path


def best_seconds(call, repeats=3):
    return min(timeit.repeat(call, number=1, repeat=repeats))


def _status_gigabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9


def resident_gigabytes():
    """Free memory is first handed back, or later growth could hide in it."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return _status_gigabytes("VmRSS")


def peak_gigabytes():
    return _status_gigabytes("VmHWM")


def seconds_and_gigabytes(call):
    """Run the call in a forked child, and give its time and the peak memory that it added."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child():
        before = resident_gigabytes()
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        start = time.perf_counter()
        call()
        sender.send((time.perf_counter() - start, peak_gigabytes() - before))

    process = context.Process(target=child)
    process.start()
    sender.close()
    result = receiver.recv()
    process.join()
    return result
