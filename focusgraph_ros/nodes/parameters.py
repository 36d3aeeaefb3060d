"""Settings as ROS parameters."""

from __future__ import annotations

import sys
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from focusgraph_ros.settings import Settings, fields, flatten


def declare_settings(node: Node) -> Settings:
    """Check the values that the node was started with, and declare every setting with its description.

    The node must have declared its overrides automatically. Going through the settings, rather than ROS's
    own checks, lets `2` stand for `2.0` and makes a misspelt name an error.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if name.partition(".")[0] in Settings.model_fields  # a shared file may hold other nodes' too
    }
    settings = Settings().changed(given)
    values = flatten(settings.model_dump())
    for name, field in fields():
        if name in given:
            node.undeclare_parameter(name)
        node.declare_parameter(name, values[name], _descriptor(field), ignore_override=True)
    return settings


def _descriptor(field: FieldInfo) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=field.description or "", read_only=True)
    if get_origin(field.annotation) is Literal:
        descriptor.additional_constraints = f"One of: {', '.join(get_args(field.annotation))}"
    low, high = _bound(field, "ge", "gt"), _bound(field, "le", "lt")
    if low is None and high is None:
        return descriptor
    if field.annotation is int:
        low, high = -sys.maxsize if low is None else low, sys.maxsize if high is None else high
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    else:
        largest = sys.float_info.max
        low, high = -largest if low is None else low, largest if high is None else high
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor


def _bound(field: FieldInfo, *kinds: str) -> Any:
    bounds = (getattr(limit, kind) for limit in field.metadata for kind in kinds if hasattr(limit, kind))
    return next(bounds, None)
