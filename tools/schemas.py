"""The JSON Schemas in docs/schemas. After changing a model: `python -m tools.schemas`."""

import json
from pathlib import Path
from typing import Any

from supabase_evals.framework import PromptMetadata, TrialRecord

FOLDER = Path(__file__).parents[1] / "docs" / "schemas"


def schemas() -> dict[str, dict[str, Any]]:
    frontmatter = PromptMetadata.model_json_schema()
    for key in frontmatter["properties"].values():
        _allow_one_for_a_list(key)
    record = TrialRecord.model_json_schema(by_alias=False, mode="serialization")
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {"frontmatter.json": dialect | frontmatter, "trial-record.json": dialect | record}


def _allow_one_for_a_list(key: dict[str, Any]) -> None:
    for option in key.get("anyOf", [key]):
        if option.get("type") == "array":
            as_list = {
                name: option.pop(name) for name in ("type", "items", "minItems") if name in option
            }
            option["anyOf"] = [as_list, as_list["items"]]


if __name__ == "__main__":
    for name, schema in schemas().items():
        (FOLDER / name).write_text(json.dumps(schema, indent=2) + "\n")
