"""A test cluster, Hadoop's own client on it, and a slow network to it."""

import asyncio
import contextlib
import getpass
import json
import os
import re
import secrets
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import REPOSITORY, CaseError, Sample

WEB_ADDRESSES = {
    "namenode": "dfs.namenode.http-address",
    "datanode": "dfs.datanode.http.address",
    "resource-manager": "yarn.resourcemanager.webapp.address",
}
LIVE = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
# The tag that rjob gives the jobs of the project `bench`. Every other job here gets it too.
TAG = "rjob:bench"


class Cluster:
    def __init__(self, root: Path, stack: contextlib.ExitStack) -> None:
        self.stack = stack
        exports = dict(re.findall(r'export (\w+)="(.*)"', (root / "env.sh").read_text()))
        self.env = exports | {"PATH": exports["PATH"].replace("$PATH", os.environ["PATH"])}
        site = "".join(file.read_text() for file in root.glob("conf/*-site.xml"))
        ports = dict(re.findall(r"<name>([^<]+)</name><value>localhost:(\d+)<", site))
        self.ports = {daemon: int(ports[key]) for daemon, key in WEB_ADDRESSES.items()}
        self.target = f'[targets.test]\ndefault = true\nhadoop-conf = "{root}/conf"\n'
        self.root_folder = f"/tmp/rjob-bench-{secrets.token_hex(4)}"
        self.log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "client.log")
        self.client: subprocess.Popen[str] | None = None
        self.is_warm = False
        stack.callback(self.call, "DELETE", self.webhdfs(self.root_folder, "DELETE&recursive=true"))

    @staticmethod
    @contextlib.contextmanager
    def open(root: Path | None, port: int) -> Iterator["Cluster"]:
        """Uses the cluster at `root`, or else starts one and stops it afterwards."""
        with contextlib.ExitStack() as stack:
            if root is None:
                script = REPOSITORY / "tests/hadoop-cluster"
                root = Path(stack.enter_context(tempfile.TemporaryDirectory()), "cluster")
                stack.callback(subprocess.call, [script, "down", root])
                up = [str(script), "up", str(root), f"--port={port}"]
                subprocess.run(up, stdout=subprocess.DEVNULL, check=True)
            yield Cluster(root.resolve(), stack)

    def folder(self) -> str:
        """A path in HDFS that nothing has used."""
        return f"{self.root_folder}/{secrets.token_hex(4)}"

    def webhdfs(self, path: str, operation: str) -> str:
        base = f"http://localhost:{self.ports['namenode']}/webhdfs/v1"
        return f"{base}{path}?op={operation}&user.name={getpass.getuser()}"

    def call(self, method: str, url: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(url, data, headers, method=method)) as reply:
            return json.loads(reply.read() or "null")

    def yarn(self, method: str, path: str, query: str = "", body: object = None) -> Any:
        base = f"http://localhost:{self.ports['resource-manager']}/ws/v1/cluster"
        return self.call(method, f"{base}/{path}?user.name={getpass.getuser()}&{query}", body)

    def applications(self, states: str) -> list[dict[str, Any]]:
        """The benchmark's applications in these states, newest first."""
        found = self.yarn("GET", "apps", f"applicationTags={TAG}&states={states}")["apps"] or {}
        return sorted(found.get("app", []), key=lambda app: -app["startedTime"])

    @contextlib.contextmanager
    def tidied(self) -> Iterator[None]:
        """Kills the benchmark's applications afterwards."""
        try:
            yield
        finally:
            while live := self.applications(LIVE):
                for app in live:
                    self.yarn("PUT", f"apps/{app['id']}/state", body={"state": "KILLED"})
                time.sleep(0.2)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Fills the queue's share for application masters with sleepers, so that submitted jobs wait
        and take no processor time from the client that is being timed."""
        # A master that lingers would leave a gap when it ends, through which jobs would start.
        while (metrics := self.yarn("GET", "metrics")["clusterMetrics"])["allocatedMB"]:
            time.sleep(0.5)
        total = metrics["totalMB"]
        with self.tidied():
            for memory in [4096] * (total // 4096) + [1536] * 2:
                sleeper = {
                    "application-id": self.yarn("POST", "apps/new-application")["application-id"],
                    "application-tags": {"tag": [TAG]},
                    "am-container-spec": {"commands": {"command": "sleep 3600"}},
                    "resource": {"memory": memory, "vCores": 1},
                    "queue": "default",
                }
                self.yarn("POST", "apps", body=sleeper)
            time.sleep(2)
            yield
            if any(app["applicationType"] == "MAPREDUCE" for app in self.applications("RUNNING")):
                raise CaseError("a job started while submissions were timed")

    def warm(self, order: str, count: int = 1, threads: int = 1) -> Sample:
        """Gives an order to WarmClient.java, which is started on first use."""
        if self.client is None or self.client.poll() is not None:
            hadoop = f"{self.env['HADOOP_HOME']}/bin/hadoop"
            classpath = subprocess.check_output([hadoop, "classpath"], env=self.env, text=True)
            classpath = f"{classpath.strip()}:{self.env['HADOOP_HOME']}/share/hadoop/tools/lib/*"
            source = REPOSITORY / "benches/WarmClient.java"
            pipe = subprocess.PIPE
            self.client = self.stack.enter_context(
                subprocess.Popen(
                    ["java", "-cp", classpath, str(source)],
                    env=self.env,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=self.stack.enter_context(self.log.open("w")),
                    text=True,
                )
            )
            self.stack.callback(self.client.terminate)
        print(count, threads, order, file=self.client.stdin, flush=True)
        for line in self.client.stdout or []:
            if line.startswith("seconds "):
                return Sample(float(line.split()[1]))
        raise CaseError(f"Hadoop's client failed on `{order}`:\n{self.log.read_text()[-2000:]}")

    def create(self, path: str, count: int = 1, line: str = "") -> None:
        """Writes files of one line or none, with 1, 2 and so on in place of `%d`."""
        self.warm(f"create {path} {line}".strip(), count, threads=16)


class Proxy:
    """Relays to the cluster's web services, and counts and delays each request."""

    def __init__(self, cluster: Cluster, delay: float) -> None:
        self.cluster, self.delay = cluster, delay
        # What is replaced on the way, either way. Equal lengths keep Content-Length true.
        self.edits: dict[bytes, bytes] = {}
        self.requests = 0
        self.ports: dict[str, int] = {}
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        for daemon in cluster.ports:
            self.ports[daemon] = asyncio.run_coroutine_threadsafe(self.serve(daemon), loop).result()
        self.edits[b":%d/" % cluster.ports["datanode"]] = b":%d/" % self.ports["datanode"]
        self.target = (
            f"[targets.test]\ndefault = true\nuser = '{getpass.getuser()}'\n"
            f"webhdfs = 'http://localhost:{self.ports['namenode']}'\n"
            f"resource-manager = 'http://localhost:{self.ports['resource-manager']}'\n"
        )

    async def serve(self, daemon: str) -> int:
        async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            server = await asyncio.open_connection("localhost", self.cluster.ports[daemon])
            await asyncio.gather(self.relay(reader, server[1]), self.relay(server[0], writer))

        server = await asyncio.start_server(connect, "127.0.0.1", 0, backlog=1024)
        return int(server.sockets[0].getsockname()[1])

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                if data.startswith((b"GET /", b"PUT /", b"POST /", b"DELETE /")):
                    self.requests += 1
                    await asyncio.sleep(self.delay)
                for old, new in self.edits.items():
                    data = data.replace(old, new)
                writer.write(data)
                await writer.drain()
