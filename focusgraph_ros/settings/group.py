"""The base of every group of settings."""

from pydantic import BaseModel, ConfigDict


class Group(BaseModel):
    """Each field is a bool, int, float or str with a default, and a docstring that describes it.

    That is all a ROS parameter can hold, so "" and 0 stand for "none".
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )
