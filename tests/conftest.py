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
    parser.addoption("--thorough", action="store_true", help="20 course secrets and more seeds")
    parser.addoption("--seeds", type=int, default=200, help="how many, with --thorough")
    parser.addoption("--skip-quick", action="store_true", help="only what --thorough changes")


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and not item.config.getoption("thorough"):
        pytest.skip("slow: `make thorough` runs it")


def pytest_collection_modifyitems(config, items):
    if config.getoption("skip_quick"):
        items[:] = [x for x in items if "thorough" in (*x.keywords, *x.fixturenames)]


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("thorough")


@pytest.fixture(scope="session")
def secrets(thorough):
    return [f"secret {n}" for n in range(20 if thorough else 2)]


@pytest.fixture(scope="session")
def seeds(thorough, request):
    return range(request.config.getoption("seeds") if thorough else 20)
