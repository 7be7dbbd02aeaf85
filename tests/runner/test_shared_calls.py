import asyncio

import pytest

from laneway.errors import NotFound
from laneway_runner.shared_calls import SharedCalls
from tests.support.waiting import until


class Slow:
    """Each call ends when the test says, with what the test says."""

    def __init__(self):
        self.calls = []
        self.shared = SharedCalls(self._call)

    async def _call(self, key):
        self.calls.append((key, asyncio.Future()))
        return await self.calls[-1][1]

    def ask(self, key="a"):
        return asyncio.create_task(self.shared.call(key))

    async def call(self, number):
        await until(lambda: len(self.calls) >= number)
        return self.calls[number - 1][1]


async def test_those_who_arrive_during_a_call_share_the_next_and_never_get_its_answer():
    slow = Slow()
    early = [slow.ask(), slow.ask()]
    first = await slow.call(1)
    late = [slow.ask() for _ in range(3)]
    await asyncio.sleep(0)
    first.set_result("old")
    (await slow.call(2)).set_result("new")
    assert await asyncio.gather(*early, *late) == 2 * ["old"] + 3 * ["new"]
    assert (len(slow.calls), slow.shared._waiters) == (2, {})


async def test_keys_do_not_wait_for_each_other():
    slow = Slow()
    stuck, other = slow.ask("a"), slow.ask("b")
    (await slow.call(2)).set_result("b's")
    assert await other == "b's"
    stuck.cancel()


async def test_an_error_reaches_all_who_shared_the_call():
    slow = Slow()
    asking = [slow.ask(), slow.ask()]
    (await slow.call(1)).set_exception(NotFound("no such task"))
    for each in asking:
        with pytest.raises(NotFound):
            await each
    assert len(slow.calls) == 1


async def test_cancelling_the_one_who_made_the_call_leaves_the_others_an_answer():
    slow = Slow()
    maker, other = slow.ask(), slow.ask()
    await slow.call(1)
    maker.cancel()
    (await slow.call(2)).set_result("answer")
    assert await other == "answer"
