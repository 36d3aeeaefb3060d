import os
import subprocess
import sys

SETTING_AT_IMPORT = """
import os, sys

def report(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])

sys.addaudithook(report)
import focusgraph_ros.models.backends, onnxruntime
"""


def test_onnx_runtime_s_telemetry_is_off_before_it_is_imported(tmp_path):
    """With telemetry on, it keeps a device id and a queue of reports in the home folder."""
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)

    result = subprocess.run(
        [sys.executable, "-c", SETTING_AT_IMPORT], env=environment, capture_output=True, text=True
    )

    assert (result.stdout, list(tmp_path.iterdir())) == ("1\n", []), result.stderr
