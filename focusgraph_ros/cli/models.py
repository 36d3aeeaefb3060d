"""`focusgraph models`."""

from __future__ import annotations

from contextlib import closing

import typer

from focusgraph_ros.cli.options import ConfigOption, SetOption, settings_from

app = typer.Typer()
models_app = typer.Typer(no_args_is_help=True, help="Manage the models.")
app.add_typer(models_app, name="models")


@models_app.command()
def pull(config: ConfigOption = None, assignments: SetOption = None) -> None:
    """Download the models and check that they work, so that a robot can start offline."""
    from focusgraph_ros.models import downloads
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.sources.faces import FaceBlur

    everything = settings_from(config=config, assignments=assignments)
    settings, recording = everything.models, everything.recording
    if recording.blur_faces:
        FaceBlur(recording.face_detector)
        print(f"{recording.face_detector} is ready.")
    with closing(Models(settings)) as models:
        downloads.try_models(models)
    for name in downloads.needed(settings):
        print(f"{name} is ready.")
