import gc
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from laneway._shared.discovery import default_data_dir
from laneway.models import Mode
from laneway_cli import output
from laneway_cli.durations import duration_option
from laneway_cli.file_run.job import Job, exclusively, find_program, name_of
from laneway_cli.processes import interrupt_on_termination
from laneway_cli.stack.folder import DataFolder
from laneway_cli.stack.local import LocalStack, local_stack

app = typer.Typer()

# How long commands may go on after Ctrl-C. The next invocation starts again any that is cut off.
_DRAIN_SECONDS = 2


@app.command()
def run(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="JSON Lines: text, and optionally id, session and sender."
        ),
    ],
    command: Annotated[
        list[str],
        typer.Argument(
            metavar="-- COMMAND...",
            help="Gets a message on standard input, and prints the reply.",
        ),
    ],
    replies: Annotated[
        Path, typer.Option(metavar="OUT", help="Gets a line for each reply.", show_default=False)
    ],
    mode: Annotated[
        Mode, typer.Option(help="What a message does while its session is busy.")
    ] = Mode.FOLLOWUP,
    concurrency: Annotated[int, typer.Option(min=1, max=1000, help="Sessions at a time.")] = 4,
    timeout: Annotated[
        timedelta | None, duration_option(help="The limit on one run of COMMAND. By default, 1h.")
    ] = None,
    text_key: Annotated[
        str,
        typer.Option(
            metavar="KEY", help="The key that holds a line's text: as last time, or else `text`."
        ),
    ] = "",
    start_over: Annotated[
        bool, typer.Option("--start-over", help="Answer FILE from its first line again.")
    ] = False,
    as_json: output.JsonOption = False,
) -> None:
    """Answer every message in FILE with COMMAND. Run it again to resume, or to retry failures."""
    program, *arguments = command
    limit = timedelta(hours=1) if timeout is None else timeout
    argv = [find_program(program), *arguments]
    job = Job(file, replies, argv, mode, concurrency, limit, start_over, text_key)
    folder = DataFolder(default_data_dir())
    folder.create()
    interrupt_on_termination()

    def prepare(stack: LocalStack) -> None:
        stack.prepare_runner(concurrency, name_of(job, folder), _DRAIN_SECONDS)
        import_module("laneway_cli.file_run.answering")  # slow, and so done as the stack starts

    try:
        with exclusively(job, folder), local_stack(folder, prepare, for_batch=True) as stack:
            from laneway_cli.file_run.answering import answer
            from laneway_cli.file_run.summary import print_summary

            summary = output.run(answer(job, stack))
    except (KeyboardInterrupt, typer.Exit):
        output.warn("Interrupted. Nothing is lost: run it again to go on.")
        raise typer.Exit(130) from None
    if as_json:
        output.print_json(summary)
    else:
        print_summary(job, summary)
    gc.freeze()  # or Python's exit would collect all that was imported
    raise typer.Exit(0 if summary.ok else 1)
