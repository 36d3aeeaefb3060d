"""Looking into a memory: `focusgraph info`, `frame` and `export`."""

from __future__ import annotations

import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm

from focusgraph_ros.cli.options import ConfigOption, JsonOption, MemoryOption, settings_from
from focusgraph_ros.cli.terminal import local_time, printable
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded, private

app = typer.Typer()
SESSIONS_SHOWN = 20
_SUMMARY = """{memory} (format {format})
Frames    {frames} stored of {frames_read} read, {frames_rejected} rejected; \
{frames_with_pose} with a pose, {frames_with_depth} with depth
Clips     {clips}: {captioned_clips} captioned, {failed_clips} failed, {thinned_clips} thinned
Backlog   {frames_to_embed} frames to embed, {clips_to_caption} clips to caption"""


@app.command()
def info(memory: MemoryOption = None, as_json: JsonOption = False, config: ConfigOption = None) -> None:
    """Tell what a memory holds, what waits for the models, and how fast it grows."""
    from focusgraph_ros.store.database import Store
    from focusgraph_ros.store.summary import summarise

    with Store(settings_from(memory, config).memory) as store:
        summary = summarise(store)
    print(json.dumps(summary) if as_json else printable(_described(summary)))


@app.command()
def frame(
    image_id: Annotated[int, typer.Argument(help="An `image_id` from an answer.")],
    out: Annotated[Path, typer.Option(metavar="FILE.jpg", help="Where to write the picture.")],
    memory: MemoryOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a stored frame as a JPEG file."""
    from focusgraph_ros.store import reads
    from focusgraph_ros.store.database import Store

    if out.suffix.lower() not in (".jpg", ".jpeg"):
        raise InputError(f"Frames are stored as JPEG; give --out a name that ends in .jpg, not {out}.")
    with Store(settings_from(memory, config).memory) as store:
        jpeg = reads.jpeg(store, image_id)
    try:
        private(expanded(out)).write_bytes(jpeg)
    except OSError as error:
        raise InputError(f"Can't write {out}: {error.strerror}; give another --out.") from None


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder that is new or empty.")],
    memory: MemoryOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a memory out as JPEG files and JSON Lines."""
    from focusgraph_ros.store import copies
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory) as store:
        print(f"{out}: frames {copies.export(store, expanded(out))}")


def _described(summary: dict[str, Any]) -> str:
    recorded = timedelta(seconds=round(summary["recorded_s"]))
    lines = [
        _SUMMARY.format(**summary),
        f"Embedder  {summary['embedder'] or 'none yet'}",
        f"Size      {_size(summary['size_bytes'])} for {recorded} recorded",
    ]
    if rate := summary["bytes_per_hour"]:
        days = summary["days_until_full"]
        lines.append(f"Growth    {_size(rate)} an hour; the disk is full after {days:.1f} days of recording")
    lines.append(f"Sessions  {summary['sessions']}")
    return "\n".join(lines + [_session(row) for row in summary["session_list"][-SESSIONS_SHOWN:]])


def _session(row: dict[str, Any]) -> str:
    span = f"{local_time(row['start_ns'])} to {local_time(row['end_ns'])}" if row["clips"] else "no clips"
    remarks = [f"map {row['map_id']}"] * bool(row["map_id"]) + ["unfinished"] * (not row["finished"])
    return "  ".join([f"{row['id']:>8}", span, row["source"], *remarks])


def _size(size_bytes: int) -> str:
    return tqdm.format_sizeof(size_bytes, "B")
