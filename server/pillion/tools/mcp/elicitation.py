"""Puts a server's question to the person on whose behalf it is being called."""

import asyncio
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from pillion.core.client import Client
from pillion.core.errors import InvalidInput, PillionError, describe_invalid
from pillion.core.language import tr
from pillion.core.tool import Outcome
from pillion.core.turn import Turn
from pillion.tools.mcp.forms import checked_values, fields_of, with_default
from pillion.tools.mcp.plain_questions import ask_plainly
from pillion_protocol.base import Json
from pillion_protocol.forms import AskUserParams, UserAnswer

MAX_MESSAGE_LENGTH, MAX_TRIES = 4000, 5


@dataclass
class Asker:
    """For one call."""

    client: Client
    server: str
    turn: Turn | None = None
    _was_refused: bool = field(default=False, init=False)

    async def answer(self, request: Json) -> Json:
        """From MCP's request to its result. Raises InvalidInput for a request that cannot be shown."""
        form = AskUserParams(server=self.server, message=request["message"][:MAX_MESSAGE_LENGTH])
        if self.turn:
            form.conversation_id, form.id = self.turn.context.conversation_id, self.turn.call_id
        if url := request.get("url"):
            result = await self._open_page(form, url)
        else:
            result = await self._fill_in(form, request.get("requestedSchema", {}))
        self._was_refused |= result["action"] != "accept"
        return result

    def noted_in(self, outcome: Outcome) -> Outcome:
        """Or the model might call again and again."""
        note = "\n[The server asked the user a question, which they did not answer.]"
        return replace(outcome, text=outcome.text + note) if self._was_refused else outcome

    async def _open_page(self, form: AskUserParams, url: str) -> Json:
        if not url.lower().startswith(("https://", "http://")) or not url.isprintable():
            raise InvalidInput("Only an http:// or https:// page can be opened.")
        form.url = url
        if (action := (await self._ask(form)).action) == "accept" and not await self.client.show(url):
            self.client.show_warning(tr("Open this page to continue: {uri}", uri=url))
        return {"action": action}

    async def _fill_in(self, form: AskUserParams, schema: Json) -> Json:
        form.fields, form.requested_schema = await asyncio.to_thread(fields_of, schema), schema
        for _ in range(MAX_TRIES):
            if (answer := await self._ask(form)).action != "accept":
                return {"action": answer.action}
            try:
                values = await asyncio.to_thread(checked_values, schema, form.fields, answer.values)
                return {"action": "accept", "content": values}
            except InvalidInput as error:
                typed = [with_default(each, answer.values.get(each.name)) for each in form.fields]
                form = form.model_copy(update={"problem": str(error), "fields": typed})
        return {"action": "cancel"}

    async def _ask(self, form: AskUserParams) -> UserAnswer:
        try:
            return UserAnswer.model_validate(await self.client.request("askUser", form), extra="forbid")
        except ValidationError as error:
            cause = describe_invalid(error)
            self.client.show_warning(tr("The form is cancelled, since its answer is not valid: {cause}", cause=cause))
            return UserAnswer(action="cancel")
        except PillionError:
            return await ask_plainly(self.client, form)
