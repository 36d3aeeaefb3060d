"""The JSON schema that a model is shown and held to."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue


def json_schema(schema: type[BaseModel]) -> JsonSchemaValue:
    return schema.model_json_schema(schema_generator=_Closed)


class _Closed(GenerateJsonSchema):
    """Every key is written, and no other.

    A grammar takes keys in the schema's order, so a model that may skip one can never come back to it.
    """

    def field_is_required(self, field: Any, total: bool) -> bool:
        return True

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # it only repeats the key

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": False}

    def tagged_union_schema(self, schema: Any) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}  # few grammars have `oneOf`
