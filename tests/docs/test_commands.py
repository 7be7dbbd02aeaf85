"""The manual's commands and programs, as a reader would run them beside `laneway dev`."""

import ast
import json
import re
import subprocess

import pytest

from laneway import Client
from tests.support.pages import ROOT, example
from tests.support.shell import shell_in, steady
from tests.support.waiting import until

pytestmark = pytest.mark.real


async def run_python(code, **names):
    await eval(compile(code, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    yield from shell_in(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def stack(home):
    command, *shown, _more = example("cli", "$ laneway dev").splitlines(keepends=True)
    assert "examples/laneway.yaml" in command
    process = home.start(command.removeprefix("$ "), stderr=subprocess.STDOUT)
    for line in shown:
        assert steady(process.stdout.readline()) == steady(line)
    return home.data_dir


@pytest.fixture
def shell(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWAY_DATA_DIR", str(stack))
    yield from shell_in(tmp_path / "me", stack)


def test_sending_and_minting_a_token(shell):
    shell.shows(example("cli", "$ laneway send"))
    assert shell.sh(example("operations", "--session-prefix")).count(".") == 2


def test_limiting_a_lanes_shares_and_senders(shell):
    shell.shows(example("queue", "$ laneway lanes set"))


def test_answering_the_example_file(shell):
    console = example("files", "$ laneway run examples/messages.jsonl")
    assert "examples/agent.py" in console
    shell.shows(console)
    assert example("files", "19% of 1240?") in (ROOT / "examples/messages.jsonl").read_text()
    start, _, _ = example("files", "= 235.6").partition("sha256:")
    assert start in (shell.folder / "replies.jsonl").read_text()


def test_answering_with_ones_own_agent(shell):
    shell.save("messages.jsonl", example("connectors", "Where is my order?"))
    shell.save("my-agent", "#!/bin/sh\necho It left today.")
    shell.sh(example("README", "./my-agent"))
    [reply] = shell.replies("replies.jsonl")
    assert reply | {"key": "sha256:…"} == json.loads(example("connectors", "It left today."))


def test_the_summary_of_a_file_with_faults(shell):
    shell.write([{"text": "a"}, {"text": "no"}, {"text": "b"}, {"id": "4"}, {"text": "no"}])
    shell.save("agent", "#!/bin/sh\ngrep -v no || { echo no credit left >&2; exit 3; }")
    shell.shows(example("files", "$ laneway run in.jsonl"))


def test_a_json_agent_gets_the_keys_shown(shell):
    manifest = "tasks: {cat: {command: [cat]}}\nagents: {bot: {task: cat, input: json}}"
    shell.save("laneway.yaml", manifest)
    shell.sh("laneway apply")
    given = json.loads(shell.sh("laneway send alice hi --agent bot --wait"))
    shown = json.loads(example("runner", "attachments"))
    assert given.keys() == shown.keys()
    assert given["messages"][0].keys() == shown["messages"][0].keys()


async def test_the_readmes_worker_is_steered(shell):
    shell.save("support.py", example("README", "# support.py"))
    async with Client() as client:
        await client.send("steered", "/queue steer", agent="support")
        first = await client.send("steered", "Refund 17", agent="support")
        shell.start("python support.py")
        await until(lambda: running(client, "steered"))
        await client.send("steered", "Sorry, 18", agent="support")
        assert (await first.outcome(30)).reply == "Done: Refund 17, Sorry, 18"


async def running(client, session):
    return [run async for run in client.runs(session=session, state="running")]


def test_binding_a_file(shell):
    shell.save("laneway.yaml", example("connectors", "provider: file"))
    shell.save("messages.jsonl", "")
    assert "create connector inbox" in shell.sh(example("connectors", "connectors check inbox"))


async def test_posting(shell):
    shell.apply_file_connector("help")
    shell.apply_file_connector("reviews")
    shell.save("report.sh", "#!/bin/sh\necho All is well.")
    shell.sh(example("connectors", "laneway post help"))
    async with Client() as client:
        await run_python(example("connectors", "connectors.post("), client=client)
    assert [post["text"] for post in shell.replies("help.out") + shell.replies("reviews.out")] == [
        "Deploys are paused until **noon**.",
        "Deploys are paused.",
        "All is well.",
    ]


async def test_pulling_from_an_inbox(shell):
    async def add_todo(text):
        return "todo-1"

    shell.write([{"text": "Buy milk"}], "notes.jsonl")
    shell.apply_file_connector("notes", "ingress: async_inbox")
    await run_python(example("connectors", "inbox.drain("), add_todo=add_todo)
    assert [reply["text"] for reply in shell.replies("notes.out")] == ["Added to the list."]


async def test_publishing_and_running_tasks(shell, capsys):
    shell.save("laneway.yaml", example("tasks", "./backup.sh"))
    printed = shell.sh(example("tasks", "laneway tasks run disk"))
    assert re.search(r"\d+%", printed)
    assert ":30:00 CE" in printed
    await run_python(example("tasks", "tasks.publish("))
    assert "load average" in capsys.readouterr().out


def test_adopting_a_crontab(shell):
    rows = ["0 1 1 1 * true", "0 2 1 1 * true", "0 3 1 1 * cat %input", "not a job"]
    shell.save("crontab", "#!/bin/sh\necho '{}'".format("\n".join(rows)))
    plan, apply = example("adoption", "laneway adopt plan").rstrip().rsplit("\n", 1)
    digest = re.search(r"--digest (\S+)", shell.sh(plan))[1]
    shell.sh(apply.replace("DIGEST", digest))
    assert shell.sh("laneway triggers list").count(" 1 1 *") == 3


async def test_production_processes(shell, sql, postgres_url):
    """With this machine's addresses and paths in place of the page's."""
    queue = shell.start(
        example("operations", "laneway serve queue")
        .replace("postgresql://laneway@db/laneway", f"'{postgres_url}'")
        .replace("0.0.0.0:50051", "127.0.0.1:0")
    )
    assert any("serving" in line for line in queue.stderr)

    addresses = json.loads((shell.data_dir / "stack.json").read_text())
    manifest = "tasks: {own: {command: [cat]}}\nagents: {own: {task: own, dedicated: true}}"
    shell.save("laneway.yaml", manifest)
    shell.sh("laneway apply; laneway token --role worker --agent own > token")
    shell.start(
        "unset LANEWAY_DATA_DIR\n"
        + example("runner", "laneway worker --concurrency")
        .replace("queue:50051", addresses["queue"])
        .replace("compiler:50051", addresses["compiler"])
        .replace("/run/laneway/token", "token")
    )
    assert shell.sh("laneway send own hello --agent own --wait") == "hello\n"
