import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.classroom", "tests.browser", "tests.nbgrader_commands"]

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="20 course secrets and 200 seeds")


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not item.config.getoption("thorough"):
        pytest.skip("slow: `make thorough` runs it")


@pytest.fixture(scope="session")
def secrets(request):
    return [f"secret {n}" for n in range(20 if request.config.getoption("thorough") else 2)]


@pytest.fixture(scope="session")
def seeds(request):
    return range(200 if request.config.getoption("thorough") else 20)
