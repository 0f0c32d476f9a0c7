from contextlib import asynccontextmanager

import pytest
from inspect_ai.util._concurrency import init_concurrency

from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import connect, disconnect
from skill_eval_inspect.models.stop import Stop


@pytest.fixture
def keys(model, monkeypatch):
    """Made-up credentials for every provider, all of which lead to the scripted one."""
    for name in ("OPENAI_API_KEY", "OWN_API_KEY", "GOOGLE_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("OWN_BASE_URL", f"{model.url}/v1")


@pytest.fixture
def said():
    return []


@pytest.fixture
def metered(keys, said, monkeypatch):
    """Opens a meter whose roles are all played by one model, with no backoff between retries."""
    monkeypatch.setattr("skill_eval_inspect.models.retries._FIRST_WAIT", 0)
    # Inspect does this for each eval. Without it, one test's rate limit would leave the next with fewer connections.
    init_concurrency()

    @asynccontextmanager
    async def opened(name, cap=None, effort=None):
        connected = connect(name, 8, effort)
        models = dict.fromkeys(("agent", "grader", "user", "proposer"), connected)
        try:
            yield Meter(Gateway(Ledger(cap), Stop(), said.append), Prices({}), models=models)
        finally:
            await disconnect([connected])

    return opened
