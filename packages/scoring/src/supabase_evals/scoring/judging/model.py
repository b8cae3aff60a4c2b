"""The only module that loads pydantic-ai."""

import asyncio
import os
from functools import cache
from typing import Annotated, Any

import pydantic_ai
from pydantic import BaseModel, StrictBool, StringConstraints
from pydantic_ai import Agent, ToolOutput, UnexpectedModelBehavior
from pydantic_ai.models import infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from supabase_evals.scoring.verdicts import Question

# It would be drawn into the middle of a run's progress display.
pydantic_ai.BANNER_ENABLED = False

# For replies that are not a verdict. The provider's SDK retries a 429, a 5xx or a lost connection.
_ATTEMPTS = 3
# Room for reasoning, and a bound on what one reply can cost.
_MAX_TOKENS = 8_000
# Some models refuse a request that forces a tool call, and would otherwise answer in prose.
_CALL_THE_TOOL = "Answer only by calling the `verdict` tool."
_BASE_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class Verdict(BaseModel):
    """Your verdict under the policy."""

    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    passed: StrictBool


class NoVerdictError(Exception):
    pass


@cache
def check_model(name: str) -> None:
    """Raises if the provider is unknown, or its library or key is missing."""
    infer_model(name, _provider)


def _provider(name: str) -> Provider[Any]:
    """The SDKs would fail on a key with a line end, a blank URL, or Anthropic's URL with /v1."""
    if name not in _BASE_URLS:
        return infer_provider(name)
    key = os.environ[f"{name.upper()}_API_KEY"].strip()
    url = os.environ.get(f"{name.upper()}_BASE_URL", "").strip() or _BASE_URLS[name]
    if name == "anthropic":
        url = url.rstrip("/").removesuffix("/v1")
    return infer_provider_class(name)(api_key=key, base_url=url)  # type: ignore[call-arg]


def request_verdict(model: str, question: Question, timeout_sec: float) -> Verdict:
    return asyncio.run(_request(model, question, timeout_sec))


async def _request(model: str, question: Question, timeout_sec: float) -> Verdict:
    # Only a tool call counts, so a verdict that the model merely quotes in prose sets nothing.
    agent = Agent(
        infer_model(model, _provider),
        instructions=[question.policy, _CALL_THE_TOOL],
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
