"""Every default, written once. ROS parameters, the sample YAML and the reference page derive from these."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.access import AccessSettings, WebSettings
from focusgraph_ros.settings.algorithms import ForteSettings, PsfrSettings
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.settings.group import Group
from focusgraph_ros.settings.models import ModelSettings
from focusgraph_ros.settings.recall import RecallSettings, SelectorSettings
from focusgraph_ros.settings.recording import RecordingSettings, RetentionSettings
from focusgraph_ros.settings.robot import DrivingSettings, LifecycleSettings

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "recording.skip_unchanged": False,
        "recording.caption_whole_clip": True,
        "recall.method": "paper",
        "selector.name": "",
        "selector.min_clips": 1,
        "forte.noise": 1e-12,
    },
}


class Settings(Group):
    memory: str = "~/.ros/focusgraph/memory.db"
    """The memory file."""
    camera: CameraSettings = CameraSettings()
    recording: RecordingSettings = RecordingSettings()
    psfr: PsfrSettings = PsfrSettings()
    retention: RetentionSettings = RetentionSettings()
    models: ModelSettings = ModelSettings()
    selector: SelectorSettings = SelectorSettings()
    forte: ForteSettings = ForteSettings()
    recall: RecallSettings = RecallSettings()
    driving: DrivingSettings = DrivingSettings()
    access: AccessSettings = AccessSettings()
    web: WebSettings = WebSettings()
    lifecycle: LifecycleSettings = LifecycleSettings()

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """A copy with the values at dotted names, such as `recording.fps`, replaced."""
        values = self.model_dump()
        known = dict(fields())
        for name, value in flatten(changes).items():
            if name not in known:
                raise InputError(f"There is no setting {name!r}; docs/reference.md lists them all.")
            group, _, key = name.rpartition(".")
            (values[group] if group else values)[key] = value
        try:
            return Settings.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            raise InputError(f"Setting {name} can't be {first['input']!r}: {first['msg']}.") from None


def fields(group: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Each setting's dotted name, with its default, description and range."""
    for name, field in group.model_fields.items():
        if isinstance(field.default, Group):
            yield from fields(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested values under their dotted names."""
    flat: dict[str, Any] = {}
    for name, value in tree.items():
        dotted = f"{prefix}{name}"
        flat |= flatten(value, f"{dotted}.") if isinstance(value, Mapping) else {dotted: value}
    return flat


class Loader(yaml.SafeLoader):
    """PyYAML keeps only the last of two equal keys, so a second `recording:` would undo the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}; give it once.")
        return super().construct_mapping(node, deep)


def read_file(path: Path) -> dict[str, Any]:
    """The settings in a YAML file: plain ones, or those of a ROS parameter file."""
    try:
        tree = yaml.load(path.read_bytes(), Loader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Can't read settings from {path}: {' '.join(str(error).split())}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} holds no settings: write `name: value` lines.")
    values = {name.rpartition("ros__parameters.")[2]: value for name, value in flatten(tree).items()}
    values.pop("use_sim_time", None)
    return values
