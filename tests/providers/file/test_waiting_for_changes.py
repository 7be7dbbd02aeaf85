"""An idle file provider waits for its file to change, without reading it."""

import asyncio
import os
import threading
from contextlib import AsyncExitStack

import pytest
from structlog.testing import capture_logs

from laneway_connector.providers.base import ANY_FILE, Credential, Files, ProviderError, Setup
from laneway_connector.providers.file import changes
from laneway_connector.providers.file.provider import FileOptions, FileProvider
from tests.support.waiting import until

LINE = '{"text": "one"}\n'
POLL_SECONDS = 0.01


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(changes, "POLL_SECONDS", POLL_SECONDS)
    monkeypatch.setattr(FileProvider, "poll_seconds", POLL_SECONDS)
    monkeypatch.setattr(changes, "_TICK_SECONDS", 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "acme/inbox/in.jsonl"


@pytest.fixture(params=["any file", "a project's folder"])
def files(request, tmp_path):
    return ANY_FILE if request.param == "any file" else Files("acme", str(tmp_path))


@pytest.fixture
async def caught_up():
    """Gives a provider that has read a new file of one line."""

    async def start(path, files=ANY_FILE):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(LINE)
        await asyncio.sleep(0.02)  # past the tick of the file system's clock
        options = FileOptions(replies=f"{path}.out")
        provider = FileProvider(Setup((str(path),), options, Credential(""), files=files))
        providers.push_async_callback(provider.close)
        await provider.read(None, 10)
        return provider

    async with AsyncExitStack() as providers:
        yield start


async def waiting(provider):
    wait = asyncio.create_task(provider.until_changed())
    await asyncio.wait([wait], timeout=10 * POLL_SECONDS)
    assert not wait.done()
    return wait


async def soon(wait):
    await asyncio.wait_for(wait, 4)


def pollers():
    return [task for task in asyncio.all_tasks() if task.get_name() == "watch files"]


def append(path):
    with path.open("a") as file:
        file.write(LINE)


def rewrite(path):
    """With the same size and time, as `cp -p` can leave them."""
    before = path.stat()
    path.write_text(LINE.replace("one", "two"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path):
    path.with_name("new").write_text(LINE)
    path.with_name("new").replace(path)


def remove(path):
    path.unlink()


def put_a_pipe(path):
    os.mkfifo(path.with_name("pipe"))
    path.with_name("pipe").replace(path)


@pytest.mark.parametrize("change", [append, rewrite, replace, remove, put_a_pipe])
async def test_a_change_ends_the_wait(caught_up, path, files, change):
    wait = await waiting(await caught_up(path, files))
    change(path)
    await soon(wait)


async def test_a_change_between_the_read_and_the_wait_is_not_missed(caught_up, path):
    provider = await caught_up(path)
    append(path)
    await soon(provider.until_changed())


async def test_a_file_just_written_is_read_again_as_its_times_may_hide_a_change(
    caught_up, path, monkeypatch
):
    monkeypatch.setattr(changes, "_TICK_SECONDS", 60)
    await soon((await caught_up(path)).until_changed())


async def test_lines_that_are_left_or_a_read_that_failed_end_the_wait(caught_up, path):
    provider = await caught_up(path)
    append(path)
    assert (await provider.read(None, 1)).has_more
    await soon(provider.until_changed())
    await provider.read(None, 10)
    with pytest.raises(ProviderError, match="rewritten"):
        await provider.read("3:1:0:0", 10)
    await soon(provider.until_changed())


async def test_a_link_out_of_the_projects_folder_is_not_followed(caught_up, path, tmp_path):
    """The file behind the link is the very one that was read, and is unchanged."""
    provider = await caught_up(path, Files("acme", str(tmp_path)))
    stamp = changes.WatchedFile(path, Files("acme", str(tmp_path))).stamp
    wait = await waiting(provider)
    path.parent.rename(tmp_path / "outside")
    path.parent.symlink_to(tmp_path / "outside")
    assert stamp() is None
    await soon(wait)
    with pytest.raises(ProviderError, match="symbolic link"):
        await provider.read(None, 10)


def test_a_named_pipe_is_not_opened_as_that_would_break_its_writer(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    with monkeypatch.context() as patched:
        patched.setattr(os, "open", lambda *_: pytest.fail("it was opened"))
        assert changes.WatchedFile(pipe, ANY_FILE).stamp() is None


async def test_many_files_share_one_task_which_wakes_only_the_right_one(caught_up, tmp_path):
    providers = [await caught_up(tmp_path / f"{number}.jsonl") for number in range(20)]
    first, *others = [asyncio.create_task(each.until_changed()) for each in providers]
    append(tmp_path / "0.jsonl")
    await soon(first)
    assert len(pollers()) == 1
    assert not any(wait.done() for wait in others)
    for wait in others:
        wait.cancel()
    await until(lambda: not pollers())


async def test_a_wait_that_begins_as_the_last_one_is_given_up_still_ends(caught_up, path):
    provider = await caught_up(path)
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(3 * POLL_SECONDS):
            await provider.until_changed()
    asyncio.get_running_loop().call_later(3 * POLL_SECONDS, append, path)
    async with asyncio.timeout(4):
        await provider.until_changed()
    assert path.read_text() == 2 * LINE


async def test_the_death_of_the_task_is_reported_and_wakes_everyone(caught_up, path, monkeypatch):
    provider = await caught_up(path)
    wait = await waiting(provider)
    with monkeypatch.context() as broken, capture_logs() as logs:
        broken.setattr(changes.WatchedFile, "stamp", lambda _: 1 / 0)
        await soon(wait)
    assert [(each["event"], each["duty"]) for each in logs] == [("duty failed", "watch files")]
    wait = await waiting(provider)
    append(path)
    await soon(wait)


async def test_a_file_that_hangs_holds_up_neither_the_loop_nor_the_others(
    caught_up, path, monkeypatch
):
    wait, released = await waiting(await caught_up(path)), threading.Event()
    monkeypatch.setattr(changes, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(changes.WatchedFile, "stamp", lambda _: released.wait(30))
    try:
        await asyncio.wait_for(wait, 20)  # a look that is under way has the usual patience
    finally:
        released.set()
