"""The only module that loads pydantic-ai."""

import asyncio
from functools import cache
from typing import Annotated

import pydantic_ai
from pydantic import BaseModel, StrictBool, StringConstraints
from pydantic_ai import Agent, ToolOutput, UnexpectedModelBehavior
from pydantic_ai.models import infer_model

from supabase_evals.scoring.verdicts import Question

# It would be drawn into the middle of a run's progress display.
pydantic_ai.BANNER_ENABLED = False

# For replies that are not a verdict. The provider's SDK retries a 429, a 5xx or a lost connection.
_ATTEMPTS = 3
# Room for reasoning, and a bound on what one reply can cost.
_MAX_TOKENS = 8_000


class Verdict(BaseModel):
    """Your verdict under the policy."""

    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    passed: StrictBool


class NoVerdictError(Exception):
    pass


@cache
def check_model(name: str) -> None:
    """Raises if the provider is unknown, or its library or key is missing."""
    infer_model(name)


def request_verdict(model: str, question: Question, timeout_sec: float) -> Verdict:
    return asyncio.run(_request(model, question, timeout_sec))


async def _request(model: str, question: Question, timeout_sec: float) -> Verdict:
    # Only a tool call counts, so a verdict that the model merely quotes in prose sets nothing.
    agent = Agent(
        model,
        instructions=question.policy,
        output_type=ToolOutput(Verdict, name="verdict"),
        retries=_ATTEMPTS - 1,
        model_settings={"max_tokens": _MAX_TOKENS},
    )
    try:
        async with agent, asyncio.timeout(timeout_sec):
            return (await agent.run(question.input)).output
    except TimeoutError:
        raise NoVerdictError(f"no answer within {timeout_sec:g} s") from None
    except UnexpectedModelBehavior as error:
        raise NoVerdictError(f"its replies were not a verdict ({error.message})") from None
