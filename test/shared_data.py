"""Public bags, footage and a scorer that lie beside the repository, where a machine has them."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
BAGS = SHARED / "data/bags"
HOLOLENS = SHARED / "data/footage/hololens_office_kitchen"
needs_shared = pytest.mark.skipif(not BAGS.is_dir(), reason="needs the bags and footage in ../shared")
