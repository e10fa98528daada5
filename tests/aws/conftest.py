import pytest

from qmlbench.backends.braket_aws import service
from tests.aws.lab import Lab
from tests.aws.stand_in import StandIn


@pytest.fixture(scope="session")
def _stand_in():
    stand_in = StandIn()
    yield stand_in
    stand_in.close()


@pytest.fixture
def aws(_stand_in, monkeypatch):
    """The stand-in, emptied, as the endpoint of every AWS service."""
    _stand_in.reset()
    monkeypatch.setenv("AWS_ENDPOINT_URL", _stand_in.url)
    monkeypatch.setattr(service, "PAUSES", (0.001,) * len(service.PAUSES))
    return _stand_in


@pytest.fixture
def lab(aws, tmp_path):
    return Lab(tmp_path)
