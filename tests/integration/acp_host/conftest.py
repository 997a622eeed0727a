import contextlib

import pytest

from tests.support.acp import AcpAgent


@pytest.fixture
def start_agent(model):
    """Starts an initialised `pillion acp`. Whatever it sent is checked against the schema when the test ends."""
    agents = []
    with contextlib.ExitStack() as running:

        def start(env=None, **capabilities):
            agents.append(agent := running.enter_context(AcpAgent(model.environment() if env is None else env)))
            agent.initialize(**capabilities)
            return agent

        yield start
    for agent in agents:
        agent.check_schema()


@pytest.fixture
def agent(start_agent, workspace):
    """With a session open in the workspace."""
    agent = start_agent()
    agent.new_session(workspace)
    return agent
