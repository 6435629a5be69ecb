"""Running and timing commands, and printing what was measured."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
PEERS = ["mrjob==0.7.4", "check-jsonschema==0.33.0", "setuptools==75.8.0"]
MB = 1_000_000

# A measurement is repeated this often, or until it has taken this long.
MOST_RUNS = 5
ENOUGH_SECONDS = 3


class CaseError(Exception):
    """A command failed or gave a wrong result, so its time means nothing."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int | None = None

    def times(self, factor: float) -> "Sample":
        return replace(self, seconds=self.seconds * factor)


@dataclass(frozen=True)
class Row:
    case: str
    rjob: Sample
    peer_name: str = ""
    peer: Sample | None = None
    # The least that the peer's time over rjob's should be.
    least_ratio: float | None = None
    most_bytes: int | None = None


def median(run: Callable[[], Sample], least_runs: int = 1, most_runs: int = MOST_RUNS) -> Sample:
    """The median time of some runs, and the highest memory."""
    samples: list[Sample] = []
    start = time.monotonic()
    while len(samples) < least_runs or (
        len(samples) < most_runs and time.monotonic() - start < ENOUGH_SECONDS
    ):
        samples.append(run())
    seconds = sorted(sample.seconds for sample in samples)
    middle = (seconds[len(seconds) // 2] + seconds[(len(seconds) - 1) // 2]) / 2
    return Sample(middle, max(sample.peak_bytes or 0 for sample in samples) or None)


class Bench:
    """One case's folder, and the commands that it runs there."""

    def __init__(self, rjob: Path, folder: Path, scale: float) -> None:
        self.binary, self.scale = rjob, scale
        self.folder = folder / "project"
        self.folder.mkdir()
        self.stdout = folder / "stdout"

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, words: Sequence[object], env: Mapping[str, str] | None = None) -> Sample:
        """Times a command from an empty home, with its output in `self.stdout`."""
        command = [str(word) for word in words]
        with contextlib.ExitStack() as stack:
            home = stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder.parent))
            # A child of this process would start with this process's peak memory as its own.
            timed = ["/usr/bin/time", "--format=%M", f"--output={home}/.peak", *command]
            variables = {"HOME": home, "PATH": os.environ["PATH"], "LC_ALL": "C", **(env or {})}
            stdout = stack.enter_context(self.stdout.open("wb"))
            start = time.perf_counter()
            result = subprocess.run(
                timed,
                cwd=self.folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                check=False,
            )
            seconds = time.perf_counter() - start
            if result.returncode:
                said = (self.stdout.read_bytes()[-1000:] + result.stderr[-2000:]).decode(
                    errors="replace"
                )
                raise CaseError(f"{' '.join(command)[:200]} exited {result.returncode}:\n{said}")
            return Sample(seconds, int(Path(home, ".peak").read_text()) * 1024)

    def rjob(self, arguments: str) -> Sample:
        return self.run([self.binary, *arguments.split()])

    def repeat(self, arguments: str) -> Sample:
        """Times an rjob command that changes nothing."""
        return median(lambda: self.rjob(arguments))


def peer(program: str) -> Path:
    """A program of the peers from pip, which are installed once into the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rjob-bench-peers"
    installed = cache / "installed"
    if not installed.exists() or installed.read_text().split() != PEERS:
        subprocess.run([sys.executable, "-m", "venv", "--clear", cache], check=True)
        pip = [cache / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*map(str, pip), *PEERS], stdout=sys.stderr, check=True)
        installed.write_text(" ".join(PEERS))
    return cache / "bin" / program


def size(count: int) -> str:
    return f"{count / MB:.3g} MB" if count >= MB else f"{count / 1000:.3g} kB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_heading() -> None:
    print("| Case | rjob | Memory | Compared with | Time | Memory | Ratio | Goal |")
    print("| --- | ---: | ---: | --- | ---: | ---: | ---: | --- |", flush=True)


def print_row(row: Row) -> None:
    ratio = row.peer.seconds / row.rjob.seconds if row.peer else None
    goals = []
    if row.least_ratio is not None and ratio is not None:
        goals.append(verdict(f"{row.least_ratio:g}x", ratio >= row.least_ratio))
    if row.most_bytes is not None and row.rjob.peak_bytes is not None:
        goals.append(verdict(f"under {size(row.most_bytes)}", row.rjob.peak_bytes < row.most_bytes))
    cells = [row.case, *sample_cells(row.rjob), row.peer_name, *sample_cells(row.peer)]
    cells += ["" if ratio is None else f"{ratio:.{1 if ratio >= 3 else 2}f}x", "; ".join(goals)]
    print(f"| {' | '.join(cells)} |", flush=True)


def verdict(goal: str, is_met: bool) -> str:
    return f"{goal}: {'met' if is_met else '**missed**'}"


def sample_cells(sample: Sample | None) -> list[str]:
    if sample is None:
        return ["", ""]
    seconds = sample.seconds
    duration = f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
    return [duration, "" if sample.peak_bytes is None else f"{sample.peak_bytes / MB:.0f} MB"]
