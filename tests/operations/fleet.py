"""Production processes on loopback, arranged as in a cluster.

Each replica has an address of its own, and each service a name that lists its ready replicas.
Keys and tokens are files, as mounted secrets are.
"""

import asyncio
import itertools
import json
import os
import sys
from contextlib import AsyncExitStack

from laneway import Connection
from laneway_kit.access import Caller, Role
from laneway_kit.tokens import SigningKey, public_key_set
from tests.support.dns import NameServer
from tests.support.pages import ROOT
from tests.support.servers import free_port
from tests.support.waiting import until

SERVICES = ("queue", "connector", "compiler")
LANEWAY = (sys.executable, "-m", "laneway_cli")
_ROLES = dict.fromkeys(SERVICES, Role.SERVICE) | {"worker": Role.WORKER, "admin": Role.ADMIN}
_COMMANDS = {name: (*LANEWAY, "serve", name) for name in SERVICES} | {
    "runner": (*LANEWAY, "worker"),
    "agent": (sys.executable, "-m", "tests.operations.agent"),
}


def name_of(service):
    return f"{service}.laneway.test"


def replace_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


class Pod:
    def __init__(self, kind, host, process, log):
        self.kind, self.host, self.process, self.log = kind, host, process, log

    def logged(self, event):
        lines = self.log.read_text().splitlines(keepends=True)
        entries = [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]
        return [entry for entry in entries if entry["event"] == event]

    def is_ready(self):
        assert self.process.returncode is None, self.log.read_text()
        return self.logged("serving")


class Fleet(AsyncExitStack):
    """`settings` are variables for every process, in lower case and without LANEWAY_."""

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder, self.settings = folder, settings
        self.pods = []
        self.ports = {service: free_port() for service in SERVICES}
        self.keys_file = folder / "keys" / "public-keys.json"
        self._hosts = (f"127.0.0.{number}" for number in itertools.count(2))
        key = SigningKey.generate()
        replace_file(folder / "keys" / "signing-key.pem", key.to_pem().decode())
        replace_file(self.keys_file, public_key_set([key]))
        self.hand_out_tokens(key)

    async def __aenter__(self):
        self.names = await self.enter_async_context(NameServer())
        self.addresses = {s: self.names.target(name_of(s), self.ports[s]) for s in SERVICES}
        self.push_async_callback(self.kill)
        return self

    def hand_out_tokens(self, key):
        for holder, role in _ROLES.items():
            replace_file(self.folder / holder / "token", key.mint(Caller(holder, role)))

    def connect(self, holder="admin", **options):
        options = {"tls_ca_file": self.settings.get("tls_ca_file")} | options
        connection = Connection(**self.addresses, data_dir=self.folder / holder, **options)
        self.push_async_callback(connection.close)
        return connection

    def environment(self, holder, **settings):
        variables = {f"{service}_address": address for service, address in self.addresses.items()}
        variables |= {"token_file": self.folder / holder / "token"}
        variables |= {"public_keys_file": self.keys_file} | self.settings | settings
        return os.environ | {f"LANEWAY_{name.upper()}": str(v) for name, v in variables.items()}

    async def laneway(self, *arguments, **settings):
        """Run a command as an admin, and return what it prints."""
        process = await asyncio.create_subprocess_exec(
            *LANEWAY,
            *arguments,
            env=self.environment("admin", **settings),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, errors = await process.communicate()
        assert process.returncode == 0, errors.decode()
        return output.decode()

    async def start(self, *kinds, **settings):
        """Start services, runners or agents together, and wait until all of them serve."""
        return await asyncio.gather(*(self._start(kind, settings) for kind in kinds))

    async def start_other(self, laneway, service):
        """Start a service with another release's `laneway` command."""
        return await self._start(service, {}, (laneway, "serve", service))

    async def _start(self, kind, settings, command=None):
        host, is_service = next(self._hosts), kind in SERVICES
        if is_service:
            settings = {"listen": f"{host}:{self.ports[kind]}"} | settings
        environment = self.environment(kind if is_service else "worker", **settings)
        log = self.folder / f"{kind}-{host}.log"
        with log.open("w") as output:
            process = await asyncio.create_subprocess_exec(
                *(command or _COMMANDS[kind]),
                env=environment,
                cwd=ROOT,
                stdout=output,
                stderr=output,
            )
        self.pods.append(pod := Pod(kind, host, process, log))
        await until(pod.is_ready, 120)
        if is_service:
            self.names.records[name_of(kind)].append(host)
        return pod

    async def stop(self, *pods):
        """With no pause between leaving the name and SIGTERM, which is the worst case."""
        for pod in pods:
            if pod.kind in SERVICES:
                self.names.records[name_of(pod.kind)].remove(pod.host)
            pod.process.terminate()
        for pod in pods:
            assert await asyncio.wait_for(pod.process.wait(), 60) == 0, pod.log.read_text()
            self.pods.remove(pod)

    async def kill(self):
        self.names.records.clear()
        while self.pods:
            process = self.pods.pop().process
            if process.returncode is None:
                process.kill()
            await process.wait()

    def require_no_crash(self):
        """No process has ended unasked, or met an error that it did not expect."""
        assert [
            pod.log.read_text() for pod in self.pods if pod.process.returncode is not None
        ] == []
        lines = [line for log in self.folder.glob("*.log") for line in log.read_text().splitlines()]
        assert [line for line in lines if '"exception"' in line or "Traceback" in line] == []
