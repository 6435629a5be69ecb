"""The cases that need no cluster."""

import shutil
from collections.abc import Callable, Iterator

import samples
from measure import MB, REPOSITORY, Bench, CaseError, Row, Sample, counted, median, peer, size
from samples import PROJECT, fleet, job

MAPPER = '{ for (i = 1; i <= NF; i++) print $i "\\t1" }\n'
REDUCER = """BEGIN { FS = "\\t" }
$1 "" != key { if (NR > 1) print key "\\t" sum; key = $1 ""; sum = 0 }
{ sum += $2 }
END { if (NR) print key "\\t" sum }
"""
MRJOB = """from mrjob.job import MRJob
from mrjob.step import MRStep

class Count(MRJob):
    FILES = ["map.awk", "reduce.awk"]

    def steps(self):
        return [MRStep(mapper_cmd="awk -f map.awk", reducer_cmd="awk -f reduce.awk")]

Count.run()
"""
AWK = """files = ["map.awk", "reduce.awk"]
streaming = { mapper = "awk -f map.awk", reducer = "awk -f reduce.awk" }
"""

# Work that grows with its input should keep this share of its pace at a larger size.
LINEAR = 0.8


def count_words(bench: Bench, reducers: int = 1) -> Sample:
    bench.write("map.awk", MAPPER)
    bench.write("reduce.awk", REDUCER)
    bench.write("rjob.toml", PROJECT + job("count", "in", "out/count", AWK) + f"{reducers = }\n")

    def apply() -> Sample:
        shutil.rmtree(bench.folder / "out", ignore_errors=True)
        return bench.rjob("apply --yes")

    return median(apply)


def word_count(bench: Bench) -> Iterator[Row]:
    length = bench.scaled(50 * MB)
    bench.write("count.py", MRJOB)
    pipeline = ["sh", "-c", "awk -f map.awk in | sort | awk -f reduce.awk"]
    mrjob = [peer("python"), "count.py", "--runner=local", "--no-conf", "--quiet", "in"]
    for name, write in ("prose", samples.write_prose), ("unique words", samples.write_unique_words):
        write(bench.folder / "in", length)
        case = f"Local word count, {size(length)} of {name}"
        ours = count_words(bench)
        expected = (bench.folder / "out/count/part-00000").read_bytes()

        theirs = median(lambda: bench.run(pipeline))
        if bench.stdout.read_bytes() != expected:
            raise CaseError("rjob and the pipeline count differently")
        yield Row(case, ours, r"`awk \| sort \| awk`", theirs, 2)
        yield Row(f"{case}, 2 reducers", count_words(bench, 2), r"`awk \| sort \| awk`", theirs, 2)

        theirs = median(lambda: bench.run(mrjob))
        if sorted(bench.stdout.read_bytes().splitlines()) != expected.splitlines():
            raise CaseError("rjob and mrjob count differently")
        yield Row(case, ours, "mrjob, local runner", theirs, 3)


def word_count_growth(bench: Bench) -> Iterator[Row]:
    length = bench.scaled(50 * MB)
    samples.write_prose(bench.folder / "in", length)
    small = count_words(bench)
    samples.write_prose(bench.folder / "in", 10 * length)
    case = f"Local word count, {size(10 * length)} of prose"
    peer_name = f"10 times {size(length)}"
    yield Row(case, count_words(bench), peer_name, small.times(10), LINEAR, 256 * MB)


def validate(bench: Bench) -> Iterator[Row]:
    def write_out(count: int) -> None:
        jobs = (job(f"job-{n}", f"in/{n}", f"out/{n}") for n in range(count))
        bench.write("rjob.toml", PROJECT + "".join(jobs))

    def from_template(count: int) -> None:
        bench.write("rjob.toml", PROJECT + fleet("job", count, "in/%d", "out/%d"))

    count = bench.scaled(10_000)
    write_out(count)
    schema = REPOSITORY / "schemas/rjob.schema.json"
    checker = [peer("check-jsonschema"), "--schemafile", schema, "rjob.toml"]
    theirs = median(lambda: bench.run(checker))
    for form, write in ("written out", write_out), ("from one template", from_template):
        write(count)
        small = bench.repeat("validate")
        case = f"`validate`, {counted(count, 'job')} {form}"
        yield Row(case, small, "check-jsonschema, written out", theirs, 20, 200 * MB)
        write(10 * count)
        case = f"`validate`, {counted(10 * count, 'job')} {form}"
        yield Row(case, bench.repeat("validate"), f"10 times {count:,}", small.times(10), LINEAR)


def commands(bench: Bench) -> Iterator[Row]:
    """Every command that takes a whole fleet, on the local target."""
    bench.write("in", "line\n")
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    bench.run([*git, "init"])
    middle, large = bench.scaled(1000), bench.scaled(100_000)
    earlier: dict[str, Sample] = {}
    for count in 1, middle, large:
        manifest = PROJECT + fleet("job", count, "in", "out/%d")
        bench.write("rjob.toml", manifest)
        bench.run([*git, "add", "rjob.toml"])
        bench.run([*git, "commit", "--allow-empty", "--message=fleet"])
        bench.write("rjob.toml", manifest + "reducers = 2\n")
        for command in [
            "validate",
            "plan",
            "plan --format json",
            "render --format json",
            "graph",
            "diff HEAD",
            "status",
            "history",
            "clean --yes",
        ]:
            case, sample = f"`{command}`, {counted(count, 'job')}", bench.repeat(command)
            if count == large:
                scaled = earlier[command].times(large / middle)
                yield Row(case, sample, f"{large // middle} times {middle:,}", scaled, LINEAR)
            else:
                yield Row(case, sample)
            earlier[command] = sample


def shapes(bench: Bench) -> Iterator[Row]:
    """A deep chain and a wide fan-in, planned at two sizes and applied at the smaller."""

    def chain(count: int) -> str:
        sources = ["in", *(f"out/{n}" for n in range(count - 1))]
        return "".join(job(f"job-{n}", source, f"out/{n}") for n, source in enumerate(sources))

    def fan_in(count: int) -> str:
        return fleet("job", count, "in", "out/parts/%d") + job("all", "out/parts/*", "out/all")

    bench.write("in", "line\n")
    count = bench.scaled(1000)
    for name, jobs in ("chain", chain), ("fan-in", fan_in):
        bench.write("rjob.toml", PROJECT + jobs(count))
        small = bench.repeat("plan")
        bench.write("rjob.toml", PROJECT + jobs(10 * count))
        case = f"`plan`, a {name} of {counted(10 * count, 'job')}"
        yield Row(case, bench.repeat("plan"), f"10 times {count:,}", small.times(10), LINEAR)
        applied = bench.scaled(100)
        bench.write("rjob.toml", PROJECT + jobs(applied))
        yield Row(
            f"`apply`, a {name} of {counted(applied, 'local job')}", bench.rjob("apply --yes")
        )
        shutil.rmtree(bench.folder / "out")


def one_job(bench: Bench) -> Iterator[Row]:
    """The commands that work on one job or none."""
    yield Row("`init`", bench.rjob("init"))
    shutil.rmtree(bench.folder)
    bench.write("in", "line\n")
    bench.write("rjob.toml", PROJECT + job("job", "in", "out"))
    bench.write("job.sh", "mapred streaming -input in -output out -mapper cat -reducer cat\n")
    yield Row("`apply`, 1 local job", bench.rjob("apply --yes"))
    for command in "cat job", "logs job", "doctor", "import job.sh", "schema", "completions bash":
        yield Row(f"`{command}`", bench.repeat(command))
    bench.rjob("apply --yes --rerun job")
    yield Row("`rollback job`", bench.rjob("rollback job --yes"))


def life(bench: Bench) -> Iterator[Row]:
    """The commands that change outputs, on a fleet of local jobs at two sizes."""
    bench.write("in", "line\n")
    steps = [
        ("apply", "env.A = 1", "apply --yes"),
        ("apply", "env.A = 2", "apply --yes"),
        ("rollback", "env.A = 2", "rollback job --yes"),
        ("adopt", "env.A = 3", "adopt --yes"),
        ("clean", "env.A = 3", "clean --yes"),
    ]

    def measure(count: int) -> dict[str, Sample]:
        times = {}
        for name, setting, command in steps:
            bench.write("rjob.toml", PROJECT + fleet("job", count, "in", "out/%d") + setting)
            times[name] = bench.rjob(command)
        shutil.rmtree(bench.folder / "out")
        return times

    count = bench.scaled(100)
    small = measure(count)
    for name, sample in measure(10 * count).items():
        case = f"`{name}`, {counted(10 * count, 'local job')} with outputs"
        yield Row(case, sample, f"10 times {count:,}", small[name].times(10), LINEAR)


def large(bench: Bench) -> Iterator[Row]:
    """The commands that work on one job or file, when that is large."""

    def apply(count: int) -> Sample:
        for number in range(count):
            bench.write(f"in/{number}", "line\n")
        shutil.rmtree(bench.folder / "out", ignore_errors=True)
        return bench.rjob("apply --yes")

    def imported(count: int) -> Sample:
        line = "mapred streaming -input /in/{0} -output /out/{0} -mapper cat -reducer cat\n"
        bench.write("jobs.sh", "".join(map(line.format, range(count))))
        return bench.repeat("import jobs.sh")

    bench.write("rjob.toml", PROJECT + job("job", "in", "out"))
    for case, noun, run, count in [
        ("`apply`, 1 local job over", "file", apply, bench.scaled(5000)),
        ("`import`, a script of", "job", imported, bench.scaled(500)),
    ]:
        small = run(count).times(10)
        case = f"{case} {counted(10 * count, noun)}"
        yield Row(case, run(10 * count), f"10 times {count:,}", small, LINEAR)

    part, length = bench.folder / "out/part-00000", bench.scaled(500 * MB)
    samples.write_prose(part, length)
    ours = median(lambda: bench.run(["sh", "-c", '"$0" cat job | wc -c', bench.binary]))
    theirs = median(lambda: bench.run(["sh", "-c", 'cat "$0" | wc -c', part]))
    yield Row(f"`cat job`, {size(length)} into a pipe", ours, "`cat`", theirs)


def jar(bench: Bench) -> Iterator[Row]:
    classes, path = bench.scaled(50_000), bench.folder / "job.jar"
    samples.write_jar(path, classes, bench.scaled(200 * MB))
    bench.write("in", "line\n")
    theirs = median(lambda: bench.run(["unzip", "-tq", path]))
    for count in 1, bench.scaled(1000):
        bench.write(
            "rjob.toml", PROJECT + fleet("job", count, "in", "out/%d", samples.of_jar(path.name))
        )
        case = f"`plan`, {counted(count, 'job')} on a {size(path.stat().st_size)} jar"
        yield Row(f"{case} of {classes:,} classes", bench.repeat("plan"), "`unzip -t`", theirs, 3)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "word-count": word_count,
    "word-count-growth": word_count_growth,
    "validate": validate,
    "commands": commands,
    "shapes": shapes,
    "one-job": one_job,
    "life": life,
    "large": large,
    "jar": jar,
}
