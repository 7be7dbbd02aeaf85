"""What traces, logs and metrics say of a transaction on an inbox, once it has committed."""

import time
from dataclasses import dataclass, field

from laneway_connector import metrics, spans
from laneway_connector.rules.capture import State
from laneway_connector.stored import sequence_of
from laneway_kit.database import Row
from laneway_kit.logs import traced


@dataclass
class Telemetry:
    """Gathers what happened, so that nothing is reported of a transaction that is undone."""

    binding: str
    moves: list[tuple[Row, State, State, str | None]] = field(default_factory=list)
    """Each event with its state before, its state after, and the reason."""
    acknowledged: list[str] = field(default_factory=list)
    """The traces of the events that were acknowledged."""
    failure_codes: list[str] = field(default_factory=list)

    def write(self) -> None:
        now = time.time_ns()
        for event, before, after, reason in self.moves:
            if before is State.PENDING and event["step_starts"]:
                spans.write_passage(self.binding, event, after.value, reason, now)
            if after is State.PARKED:
                log, sequence = traced(event["traceparent"]), sequence_of(event["id"])
                log.warning("event parked", binding=self.binding, sequence=sequence, reason=reason)
        for root in self.acknowledged:
            spans.write_acknowledgement(root, now)
        for code in self.failure_codes:
            metrics.count_failure(self.binding, code)
