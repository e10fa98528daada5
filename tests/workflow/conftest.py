import shutil

import pytest

from tests.workflow.folder import Folder, small_study


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The small study, run once on one core, with what it printed."""
    folder = Folder(tmp_path_factory.mktemp("undisturbed"), small_study())
    folder.printed = folder.call("run", "--cores", 1)
    return folder


@pytest.fixture
def finished(undisturbed, tmp_path):
    """A copy of that folder, to change."""
    return Folder(shutil.copytree(undisturbed.path, tmp_path / "copy"))
