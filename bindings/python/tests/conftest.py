import os

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True, scope="session")
def _runtime_folder(tmp_path_factory):
    """Mesa complains on stderr without one."""
    os.environ.setdefault("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("runtime")))
