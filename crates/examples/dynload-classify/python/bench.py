"""Times `classify` beside DALI and PyTorch on the same files: bench.py CLASSIFY [FOLDER...]

With no folders, it writes those of `folders.py`. Every program reads the files from the page cache, and
decodes and resizes them on the GPU. `classify` and PyTorch also run ResNet-18 in half precision and fetch
five classes for each picture. No rate includes loading the model or creating the decoders. The peers are
warmed up first, while the rate of `classify` includes its first batches.
"""

import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import folders
import peers
import reference
import torch

# The wanted ratios to DALI with `jpeg_fancy_upsampling`, which gives libjpeg's colours as we do.
TARGETS = {"dataset": 2.0, "web": 1.5, "phone": 1.5}
HARDWARE_LOADS = [0.4, 0.65, 0.9]
ROUNDS = 2
# A folder is repeated until it has this many bytes or files, so that a run takes several seconds.
RUN_BYTES, RUN_FILES = 25e9, 80_000
# The hardware and the CUDA kernels round differently, and either may decode a file. A picture's scores span about 15.
TOLERANCE = 0.15


def rate(step: peers.Step, seconds: float) -> float:
    """Pictures a second. The first batches are not counted, which also drains any that were prefetched."""
    for _ in range(4):
        step()
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        count += step()
    return count / (time.perf_counter() - start)


def best_dali(files: list[Path], batch: int, *, fancy: bool) -> tuple[float, peers.Step]:
    """Tries each share for the JPEG hardware, and returns the best one with its pipeline."""
    threads = len(os.sched_getaffinity(0))
    steps = {it: peers.dali(files, fancy=fancy, load=it, batch=batch, threads=threads) for it in HARDWARE_LOADS}
    return max(steps.items(), key=lambda it: rate(it[1], 0.5))


def classify(*command: str | Path) -> tuple[float, list[float]]:
    """Pictures a second, and the best score of each picture."""
    with tempfile.TemporaryFile("w+") as output:
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
        found = re.search(r"(\d+) a second", done.stderr)
        if done.returncode or not found:
            sys.exit(done.stderr)
        output.seek(0)
        return float(found[1]), [float(line.split("\t")[1].split()[-1]) for line in output]


def race(program: str, plan: Path, folder: Path) -> None:
    files, repeated = sorted(folder.iterdir()), plan.with_name(f"{folder.name}-repeated")
    size = statistics.mean(file.stat().st_size for file in files)
    times = math.ceil(min(RUN_BYTES / size, RUN_FILES) / len(files))
    repeated.mkdir()
    for index in range(times):
        (repeated / str(index)).symlink_to(folder.resolve())
    print(f"{folder.name}: {len(files)} files of {size / 1000:.0f} kB, {times} times", flush=True)
    print(f"  classify, on the folder only once: {classify(program, plan, folder)[0]:.0f}")

    batch, ratios = 128 if size > 1e6 else 1024, []
    load, dali = best_dali(files, batch, fancy=True)
    for _ in range(ROUNDS):
        start = time.perf_counter()
        ours, answers = classify(program, plan, repeated)
        rest, theirs = time.perf_counter() - start - len(answers) / ours, rate(dali, 1.5)
        repeats = zip(answers, answers[: len(files)] * times, strict=True)
        spread = max(abs(again - first) for again, first in repeats)
        print(f"  classify: {ours:.0f}, after {rest:.1f} s to start. DALI fancy, at load {load}: {theirs:.0f}")
        if spread > TOLERANCE:
            sys.exit(f"classify gave one picture scores that differ by {spread:.3f}")
        ratios.append(ours / theirs)
    del dali
    load, dali = best_dali(files, batch, fancy=False)
    print(f"  DALI with its default upsampling, at load {load}: {rate(dali, 1):.0f}")
    del dali
    print(f"  PyTorch: {rate(peers.pytorch(files, 32 if size > 1e6 else 128), 1):.0f}")

    ratio, target = min(ratios), TARGETS.get(folder.name)
    verdict = f", target {target}: {'met' if ratio >= target else 'MISSED'}" if target else ""
    print(f"  Pictures a second beside DALI fancy, in the closest round: {ratio:.2f}{verdict}", flush=True)


def main(directory: Path, program: str, *given: str) -> None:
    # The writers fork, so they run before CUDA starts.
    pictures = [Path(it) for it in given] or [folders.write(directory, name) for name in folders.COUNTS]
    onnx, plan, empty = directory / "model.onnx", directory / "model.plan", directory / "empty"
    reference.export(onnx, None)
    empty.mkdir()
    classify(program, onnx, empty, "--save", plan)
    print(f"On {torch.cuda.get_device_name()}, with {len(os.sched_getaffinity(0))} cores")
    for folder in pictures:
        race(program, plan, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
