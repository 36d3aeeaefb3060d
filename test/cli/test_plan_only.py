import json

import pytest
from typer.testing import CliRunner

from focusgraph_ros.cli.ask import app


@pytest.mark.models
def test_each_request_gets_its_plan_with_no_memory(tmp_path):
    requests = {"a": "Go to the sink", "b": "Watch for a cat", "c": "Go to the sink. " * 200}
    file, memory = tmp_path / "requests.jsonl", tmp_path / "memory.db"
    file.write_text("\n".join(json.dumps({"id": id_, "question": text}) for id_, text in requests.items()))
    run = CliRunner().invoke(app, ["--plan-only", "--questions", str(file), "--memory", str(memory)])
    plans = {line["id"]: line["plan"] for line in map(json.loads, run.stdout.splitlines())}
    assert {id_: (plan["intent"], plan.get("may_drive")) for id_, plan in plans.items()} == {
        "a": ("goal", True),
        "b": ("watch", None),
        "c": ("unsupported", None),
    }
    assert not memory.exists()
