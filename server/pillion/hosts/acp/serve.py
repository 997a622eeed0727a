"""`pillion acp`: one ACP client on stdio."""

from pillion.app.application import App
from pillion.core.home import find_home
from pillion.hosts.acp.agent import Agent
from pillion.hosts.stdio import Stdio
from pillion_protocol.framing import LineFraming


async def serve() -> int:
    stdio = Stdio(LineFraming())
    app = App(find_home())
    agent = Agent(stdio, app)
    await agent.close(grace=await stdio.run(agent.connection.receive))
    await app.close()
    stdio.close()
    return 0
