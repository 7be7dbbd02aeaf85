"""Random sends, aborts, results and lane changes, several at once, on several replicas."""

import asyncio
import itertools
from collections import Counter
from datetime import timedelta

from tests.support.queue import Queue, submission
from tests.support.waiting import until

# Concurrency and share cap. Only the lane "changing" is ever changed, and any other has one slot.
LIMITS = {"main": (4, 0), "capped": (3, 1), "changing": (2, 0)}
LANES = ("main", "main", "capped", "changing", "changing", "one", "two", "three")
# Agents, slots and session prefix. The agent "absent" has no worker until the end.
WORKERS = ((["bot"], 2, ""), (["other"], 1, ""), (["other", "bot"], 1, "team/"), (["bot"], 2, ""))

_OPEN_RUNS = """
    SELECT r.*, queued_at <= queue.now() AS is_ready, paused, share_cap,
           coalesce(concurrency, 1) AS concurrency
    FROM queue.runs r LEFT JOIN queue.lanes ON name = lane WHERE ended_at IS NULL
"""


class Workload:
    """A heavy one builds up backlogs. A light one keeps lanes near the edge of having none."""

    def __init__(self, deployment, replicas, rng, *, heavy):
        self._heavy = heavy
        self._sql, self._rng, self._replicas = deployment.sql, rng, replicas
        self._admins = [Queue(deployment, replica=replica) for replica in replicas]
        self._senders = [
            Queue(deployment, "client", name, replica=replica)
            for name in ("ann", "bob", "eve")
            for replica in replicas
        ]
        self._ids = map(str, itertools.count())
        self._workers = {}

    async def begin(self):
        queue = self._admins[0]
        for name, (concurrency, cap) in LIMITS.items():
            await queue.call("UpdateLane", name=name, concurrency=concurrency, share_cap=cap)
        for (agents, slots, prefix), replica in zip(WORKERS, itertools.cycle(self._replicas)):
            options = {"slots": slots, "replica": replica, "identity": {"session_prefix": prefix}}
            self._workers[await queue.worker(*agents, **options)] = agents, slots, prefix

    async def act_at_once(self):
        actions = (self._send, self._complete, self._abort, self._change_a_lane)
        weights = (3, 4, 1, 1) if self._heavy else (10, 20, 1, 1)
        chosen = self._rng.choices(actions, weights, k=5)
        await asyncio.gather(*(action() for action in chosen))

    async def check_slots(self):
        """No limit is exceeded, and soon no run waits that could start."""

        async def none_could_start():
            runs = await self._sql.fetch(_OPEN_RUNS)
            held = Counter()
            for run in (run for run in runs if run["state"] == "running"):
                held.update((run["lane"], (run["lane"], run["share"]), run["worker_id"]))
                if run["lane"] != "changing":
                    assert held[run["lane"]] <= run["concurrency"]
                    assert held[run["lane"], run["share"]] <= (run["share_cap"] or len(runs))
            return not any(self._could_start(run, held) for run in runs)

        await until(none_could_start)

    async def finish(self):
        """Lift every obstacle, and answer until no message is left."""
        queue = self._admins[0]
        await queue.call("UpdateLane", name="changing", paused=False, sender_rate={})
        workers = [*self._workers, await queue.worker("absent", "bot", "other")]

        async def answer_all():
            for worker in workers:
                while worker.assignments:
                    done = [
                        {"token": run.token, "result": "RESULT_SUCCEEDED"}
                        for run in worker.assignments
                    ]
                    worker.assignments.clear()
                    await worker.say(completions=done)
            return not await self._sql.fetch("SELECT FROM queue.messages WHERE ended_at IS NULL")

        await until(answer_all)

    def _could_start(self, run, held):
        return (
            run["state"] == "queued"
            and run["is_ready"]
            and not run["paused"]
            and held[run["lane"]] < run["concurrency"]
            and (not run["share_cap"] or held[run["lane"], run["share"]] < run["share_cap"])
            and any(
                run["pool"] in agents
                and run["session"].startswith(prefix)
                and held[worker.hello["worker_id"]] < slots
                for worker, (agents, slots, prefix) in self._workers.items()
            )
        )

    def _session(self):
        return self._rng.choice(("", "team/")) + str(self._rng.randrange(12))

    async def _send(self):
        choice = self._rng.choice
        last_agent, sizes = ("absent", (1, 1, 2, 4)) if self._heavy else ("bot", (1,))
        await choice(self._senders).submit(
            *(
                submission(
                    next(self._ids),
                    self._session(),
                    agent=choice(("bot", "bot", "bot", "other", "other", last_agent)),
                    lane=choice(LANES),
                    share=choice(("", "x", "y")),
                    mode=choice(("followup", "collect", "interrupt", "interrupt")),
                )
                for _ in range(choice(sizes))
            )
        )

    async def _complete(self):
        if busy := [worker for worker in self._workers if worker.assignments]:
            worker = self._rng.choice(busy)
            later = {"result": "failed", "retry_after": timedelta(milliseconds=30)}
            ending = self._rng.choice(({}, {}, {}, {"result": "abandoned"}, later))
            await worker.complete(worker.assignments.pop(0), **ending)

    async def _abort(self):
        await self._rng.choice(self._admins).call("Abort", session=self._session())

    async def _change_a_lane(self):
        rng = self._rng
        changes = {
            "concurrency": rng.randint(1, 3),
            "paused": rng.random() < 0.3,
            "share_cap": rng.randint(0, 2),
            "sender_rate": {"runs": rng.randint(0, 3), "period": timedelta(hours=1)},
        }
        chosen = dict(rng.sample(list(changes.items()), 2))
        await rng.choice(self._admins).call("UpdateLane", name="changing", **chosen)
