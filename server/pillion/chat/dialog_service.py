"""The second link of the chain: what can be done with a message once it has been read."""

import asyncio

from pillion.chat.messages import context_block
from pillion.chat.request import PreparedRequest, prepare_request
from pillion.chat.running import Hold
from pillion.chat.turn_runner import Opening, Services, TurnRunner
from pillion.core.client import Client
from pillion.providers.dialects import dialect_for
from pillion_protocol.chat import Preview, SendMessageResult
from pillion_protocol.dialog import WarningEvent


class DialogService(Services):
    async def send_message(self, opening: Opening, hold: Hold) -> SendMessageResult:
        return await TurnRunner(self, opening, hold).run()

    async def compact(self, opening: Opening, hold: Hold) -> None:
        await TurnRunner(self, opening, hold).summarise_all()

    async def _would_send(self, opening: Opening) -> PreparedRequest:
        await self.stages.tools.update()
        branch = opening.branch.followed_by(opening.message)
        return await asyncio.to_thread(prepare_request, self.stages, opening.context, opening.provider, branch)

    async def warm_up(self, opening: Opening) -> None:
        def warn(kind: str, message: str) -> None:
            opening.context.client.show_warning(message)

        # The base client shows no progress, which would get in the way of somebody who is typing.
        async with self.stages.models.connect(opening.provider, Client(), warn) as ready:
            layout, profile = (await self._would_send(opening)).layout, ready.known.profile
            if ready.around_request:
                body = dialect_for(ready)(ready, profile, layout.request, layout.injection.system).encode()
                async with ready.around_request(body):
                    pass

    async def preview(self, opening: Opening) -> Preview:
        prepared = await self._would_send(opening)
        layout, notices = prepared.layout, dict.fromkeys([*opening.notices, *prepared.notices])
        appended = [*map(context_block, opening.message.context or ()), layout.notes.get(opening.message.id)]
        return Preview(
            system=layout.injection.system,
            tools=layout.request.tools or [],
            receipt=prepared.receipt,
            layers=prepared.layers,
            warnings=[WarningEvent(kind=kind, message=message) for kind, message in notices],
            appended="\n\n".join(filter(None, appended)) or None,
            summary_first=prepared.needs_summary,
        )
