from datetime import timedelta

import pytest

from laneway._shared.rates import Rate, parse_rate
from laneway.errors import InvalidArgument


@pytest.mark.parametrize(
    ("text", "runs", "seconds"),
    [
        ("10/m", 10, 60),
        ("10/1m", 10, 60),
        ("100/2h", 100, 7200),
        ("5/s", 5, 1),
        ("10 per minute", 10, 60),
        (" 10 / Min ", 10, 60),
        ("3 runs per 2 days", 3, 172_800),
        ("7/1m30s", 7, 90),
        ("7/1.5hours", 7, 5400),
        ("10000/7d", 10_000, 604_800),
    ],
)
def test_a_rate_is_read_as_people_type_it_and_as_it_is_printed(text, runs, seconds):
    rate = Rate(runs, timedelta(seconds=seconds))
    assert parse_rate(text) == parse_rate(str(rate)) == parse_rate(rate) == rate


def test_off_is_no_rate():
    assert parse_rate(" Off") is None


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        *((bad, "such as 10/m") for bad in ("", "10", 10, "/m", "10/", "10/60", "10/month")),
        *(
            (bad, "such as 10/m")
            for bad in ("-1/m", "1.5/m", "1,000/h", "1/m/s", "9" * 5000 + "/m")
        ),
        ("0/m", "from 1 to 10,000 runs, or be off"),
        ("10001/m", "from 1 to 10,000 runs"),
        ("1/ms", "from 1s to 7d"),
        ("1/8d", "from 1s to 7d"),
        (Rate(1, timedelta()), "from 1s to 7d"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_anything_else_is_refused_with_what_is_allowed(given, complaint):
    with pytest.raises(InvalidArgument, match=f"sender_rate must .*{complaint}"):
        parse_rate(given, "sender_rate")
