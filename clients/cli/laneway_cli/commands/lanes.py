from contextlib import suppress
from typing import Annotated, Literal

import typer

from laneway._shared.rates import is_off, parse_rate
from laneway.errors import InvalidArgument
from laneway.models import Lane, Rate
from laneway_cli import output
from laneway_cli.queue_text import with_client

app = typer.Typer(help="Show and set the lanes' limits.", no_args_is_help=True)


@app.command("list")
def list_lanes(as_json: output.JsonOption = False) -> None:
    """The lanes that are built in, set or in use."""
    _print(with_client(lambda client: client.lanes()), as_json)


@app.command("set")
def set_lane(
    name: str,
    concurrency: Annotated[
        int | None, typer.Argument(help="How many runs may be active at once.")
    ] = None,
    share_cap: Annotated[
        str | None,
        typer.Option(metavar="N|off", help="How many of those one share may have."),
    ] = None,
    sender_rate: Annotated[
        str | None,
        typer.Option(metavar="RATE|off", help="How fast one sender's runs may join, such as 10/m."),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Change a lane's limits at once. Those left out stay, and nothing that is running stops."""
    if concurrency is None and share_cap is None and sender_rate is None:
        raise typer.BadParameter("give a concurrency, --share-cap or --sender-rate")
    cap = None if share_cap is None else _read_cap(share_cap)
    rate = None if sender_rate is None else _read_rate(sender_rate)
    lane = with_client(
        lambda client: client.set_lane(
            name, concurrency=concurrency, share_cap=cap, sender_rate=rate
        )
    )
    _print(lane, as_json)


@app.command()
def pause(name: str, as_json: output.JsonOption = False) -> None:
    """Start no more runs in a lane. Its active runs go on, and messages are still accepted."""
    _print(with_client(lambda client: client.pause_lane(name)), as_json)


@app.command()
def resume(name: str, as_json: output.JsonOption = False) -> None:
    """Let a paused lane start runs again."""
    _print(with_client(lambda client: client.resume_lane(name)), as_json)


def _read_cap(text: str) -> int | Literal["off"]:
    if is_off(text):
        return "off"
    with suppress(ValueError):
        return int(text)
    raise typer.BadParameter(f"it must be a number or off, not {text!r}", param_hint="--share-cap")


def _read_rate(text: str) -> Rate | str:
    try:
        return parse_rate(text, "it") or "off"
    except InvalidArgument as error:
        raise typer.BadParameter(error.message, param_hint="--sender-rate") from None


def _print(found: Lane | list[Lane], as_json: bool) -> None:
    if as_json:
        output.print_json(found)
        return
    lanes = found if isinstance(found, list) else [found]
    output.print_table(
        ["lane", "concurrency", "active", "waiting", "paused", "share cap", "sender rate"],
        (
            [x.name, x.concurrency, x.active, x.waiting, x.paused, x.share_cap, x.sender_rate]
            for x in lanes
        ),
    )
