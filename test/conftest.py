"""What holds for every test: ROS stays on this machine, and its tests are left out where it is missing."""

import os

from focusgraph_ros.nodes.environment import has_ros, stay_on_localhost

stay_on_localhost()
# Each worker has its own domain, away from a robot that runs here on domain 0.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
os.environ["ROS_DOMAIN_ID"] = str(40 + (os.getpgrp() + WORKER) % 60)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = (
    "1"  # Humble always checks a field's type, and later ones only if asked
)

HAS_ROS = has_ros()
collect_ignore = [] if HAS_ROS else ["nodes"]


def pytest_report_header():
    return [] if HAS_ROS else "test/nodes is skipped: it needs ROS 2 and the interfaces (`make setup`)"
