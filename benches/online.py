"""The cases that need a cluster."""

import os
import signal
import subprocess
import time
import zipfile
from collections.abc import Callable, Iterator

import samples
from cluster import LIVE, TAG, Cluster, Proxy
from measure import MB, Bench, CaseError, Row, Sample, counted, median, size
from samples import CAT, PROJECT, fleet, job

COLD = "`mapred streaming`"
WARM = "Hadoop's client, warm"
MOST_BYTES = 40 * MB
# Before each submission, so that it does not wait for the DataNode to close the last one's files.
REST_SECONDS = 0.5


def streaming_options(source: str, output: str) -> str:
    programs = "-mapper cat -reducer cat"
    return f"-D mapreduce.job.tags={TAG} -input {source} -output {output} {programs}"


def mapred_streaming(bench: Bench, cluster: Cluster, source: str, *options: str) -> Sample:
    words = streaming_options(source, cluster.folder()).split()
    time.sleep(REST_SECONDS)
    return bench.run(["mapred", "streaming", *words, *options], cluster.env)


def warm_submit(cluster: Cluster, source: str, count: int = 1, threads: int = 1) -> Sample:
    options = streaming_options(source, f"{cluster.folder()}-%d")
    time.sleep(REST_SECONDS)
    return cluster.warm(f"stream {options} -background", count, threads)


def warm_up(cluster: Cluster, source: str) -> None:
    if not cluster.is_warm:
        warm_submit(cluster, source, count=32, threads=16)
        cluster.is_warm = True


def submit(
    bench: Bench, cluster: Cluster, source: str, count: int = 1, kind: str = CAT, target: str = ""
) -> Sample:
    """Times the submission of new jobs, and checks that they all arrived."""
    jobs = fleet("job", count, source, f"{cluster.folder()}-%d", kind)
    bench.write("rjob.toml", PROJECT + (target or cluster.target) + jobs)
    before = {app["id"] for app in cluster.applications(LIVE)}
    time.sleep(REST_SECONDS)
    sample = bench.rjob("apply --yes --no-wait")
    if len({app["id"] for app in cluster.applications(LIVE)} - before) != count:
        raise CaseError(f"rjob did not submit {counted(count, 'job')}")
    return sample


def small_input(cluster: Cluster) -> str:
    source = cluster.folder()
    cluster.create(f"{source}/part", line="line")
    return source


def submit_one(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    source = small_input(cluster)
    with cluster.held():
        warm_up(cluster, source)
        submit(bench, cluster, source)
        ours = median(lambda: submit(bench, cluster, source), least_runs=15)
        cold = median(lambda: mapred_streaming(bench, cluster, source, "-background"), least_runs=7)
        yield Row("Submit 1 job", ours, COLD, cold, 10, MOST_BYTES)
        warm = median(lambda: warm_submit(cluster, source), least_runs=15)
        yield Row("Submit 1 job", ours, WARM, warm, 2)


def submit_many(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    source, count = small_input(cluster), bench.scaled(100)
    with cluster.held():
        warm_up(cluster, source)
        case = f"Submit {counted(count, 'job')}"
        ours = median(lambda: submit(bench, cluster, source, count))
        cold = median(lambda: mapred_streaming(bench, cluster, source, "-background"))
        yield Row(case, ours, f"a shell loop: {count} times {COLD}", cold.times(count), 10)
        warm = median(lambda: warm_submit(cluster, source, count, threads=32))
        yield Row(case, ours, f"{WARM}, 32 threads", warm, 1)


def overhead(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    source = small_input(cluster)

    def less_the_application(sample: Sample) -> Sample:
        seconds = cluster.applications("FINISHED,RUNNING")[0]["elapsedTime"] / 1000
        return Sample(sample.seconds - seconds, sample.peak_bytes)

    def apply() -> Sample:
        bench.write("rjob.toml", PROJECT + cluster.target + job("job", source, cluster.folder()))
        return less_the_application(bench.rjob("apply --yes"))

    def hadoop() -> Sample:
        return less_the_application(mapred_streaming(bench, cluster, source))

    # The first job on a cluster also pays for starting the history server's web service.
    apply()
    ours, theirs = (median(run, least_runs=3) for run in (apply, hadoop))
    yield Row("Run 1 job: time beyond the application's own", ours, COLD, theirs, 3, MOST_BYTES)


def artifacts(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    source, path = small_input(cluster), bench.folder / "library.jar"
    with cluster.held():
        for length in 1000, bench.scaled(500 * MB):
            samples.write_jar(path, 1, length)
            # No earlier run of the benchmark has uploaded this content.
            with zipfile.ZipFile(path, "a") as jar:
                jar.writestr("fresh", os.urandom(8))
            case = f"Submit 1 job with a {size(path.stat().st_size)} jar"
            words = streaming_options(source, cluster.folder()).split()
            command = ["mapred", "streaming", "-libjars", str(path), *words, "-background"]
            theirs = bench.run(command, cluster.env)
            for state in "new", "uploaded before":
                ours = submit(bench, cluster, source, kind=f'{CAT}libjars = "{path.name}"\n')
                yield Row(f"{case}, {state}", ours, COLD, theirs, most_bytes=MOST_BYTES)


def many_files(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    def compare(count: int, line: str) -> Row:
        source = cluster.folder()
        cluster.create(f"{source}/part-%d", count, line)
        warm_submit(cluster, source, count=2)
        ours = median(lambda: submit(bench, cluster, source), least_runs=5)
        case = f"Submit 1 job over {counted(count, 'small file' if line else 'empty file')}"
        return Row(case, ours, WARM, median(lambda: warm_submit(cluster, source), least_runs=5), 2)

    with cluster.held():
        warm_up(cluster, small_input(cluster))
        yield compare(bench.scaled(10_000), "line")
        yield compare(bench.scaled(50_000), "")


def no_change(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    count, root = bench.scaled(2000), cluster.folder()
    for file in "in/%d/part", "out/%d/part-00000", "out/%d/_SUCCESS":
        cluster.create(f"{root}/{file}", count)
    jobs = fleet("job", count, f"{root}/in/%d", f"{root}/out/%d")
    bench.write("rjob.toml", PROJECT + cluster.target + jobs)
    yield Row(f"`adopt`, {counted(count, 'job')}", bench.rjob("adopt --yes"))

    folders = cluster.webhdfs(f"{root}/{{in,out}}/[1-{count}]", "LISTSTATUS")
    curl = ["curl", "--silent", "--fail", "--parallel", folders]
    theirs = median(lambda: bench.run(curl))
    plan = "plan --detailed-exitcode"
    case = f"`plan`, {counted(count, 'unchanged job')}"
    yield Row(
        case, bench.repeat(plan), "`curl --parallel`, listing inputs and outputs", theirs, 0.5
    )
    yield Row(f"`status`, {counted(count, 'job')}", bench.repeat("status"))

    proxy = Proxy(cluster, delay=0.05)
    bench.write("rjob.toml", PROJECT + proxy.target + jobs)
    curl[-1] = folders.replace(f":{cluster.ports['namenode']}/", f":{proxy.ports['namenode']}/")
    theirs = median(lambda: bench.run(curl))
    yield Row(f"{case}, 50 ms a request", bench.repeat(plan), "the same `curl`", theirs, 0.5)


def far_away(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    source, proxy = small_input(cluster), Proxy(cluster, delay=0.05)

    def measure(count: int) -> Row:
        def run() -> Sample:
            proxy.requests = 0
            return submit(bench, cluster, source, count, target=proxy.target)

        sample = median(run)
        case = f"Submit {counted(count, 'job')}, 50 ms a request ({proxy.requests:,} requests)"
        return Row(case, sample)

    with cluster.held():
        yield measure(1)
        yield measure(bench.scaled(100))


def start_without_masters(bench: Bench, cluster: Cluster, proxy: Proxy, count: int) -> None:
    """One node cannot hold hundreds of masters. So the jobs become unmanaged applications on their
    way to the ResourceManager, and one JVM registers for them all."""
    kind = b'"application-type":"MAPREDUCE"'
    proxy.edits[kind] = b'"unmanaged-AM":true'.ljust(len(kind))
    submit(bench, cluster, small_input(cluster), count, target=proxy.target)
    cluster.warm(f"register {' '.join(app['id'] for app in cluster.applications(LIVE))}")
    time.sleep(1)
    if len(cluster.applications("RUNNING")) != count:
        raise CaseError("the jobs are not all running")


def watch(bench: Bench, cluster: Cluster) -> Iterator[Row]:
    proxy, count = Proxy(cluster, delay=0), bench.scaled(500)
    with cluster.tidied():
        start_without_masters(bench, cluster, proxy, count)
        command = [str(bench.binary), "apply", "--yes"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=bench.folder, stdout=quiet, stderr=quiet) as apply:
            # The first seconds go to attaching, and rjob leaves young masters alone.
            time.sleep(15)
            before, seconds = proxy.requests, 20
            time.sleep(seconds)
            rate = (proxy.requests - before) / seconds
            if apply.poll() is not None:
                raise CaseError("apply ended while its jobs were running")
            apply.send_signal(signal.SIGINT)
        case = f"Watch {counted(count, 'running job')}: the time between requests"
        yield Row(f"{case} ({rate:.1f} a second)", Sample(1 / max(rate, 1 / seconds)))

        started = time.time()
        whole = bench.rjob("kill --yes")
        stopped = max(app["finishedTime"] for app in cluster.applications("KILLED")) / 1000
        case = f"`kill`, {counted(count, 'job')}"
        yield Row(f"{case}: until all have stopped", Sample(stopped - started))
        yield Row(f"{case}: until all are recorded", whole)


CASES: dict[str, Callable[[Bench, Cluster], Iterator[Row]]] = {
    "submit": submit_one,
    "overhead": overhead,
    "submit-many": submit_many,
    "artifacts": artifacts,
    "many-files": many_files,
    "no-change": no_change,
    "far-away": far_away,
    "watch": watch,
}
