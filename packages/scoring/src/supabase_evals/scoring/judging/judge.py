"""Puts questions to a model, and turns whatever happens into a check."""

import os
import re

from supabase_evals.scoring.verdicts import Check, Judgement, Question, unknown

DEFAULT_MODEL = "openai:gpt-5.6-sol"
MODEL_VARIABLE = "SUPABASE_EVALS_JUDGE_MODEL"

# Naming these here spares a machine without a key the seconds that loading an SDK takes.
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_NOTE_CHARS = 300


class Judge:
    """A model, named as pydantic-ai names it: `provider:model`."""

    def __init__(self, model: str | None = None, *, timeout_sec: float = 180) -> None:
        self.model = (model or os.environ.get(MODEL_VARIABLE, "")).strip() or DEFAULT_MODEL
        self._timeout_sec = timeout_sec

    def missing_key(self) -> str | None:
        """Why this judge cannot be asked, and the remedy. It makes no request."""
        provider, colon, name = self.model.partition(":")
        if not (colon and name):
            return (
                f'the judge\'s model "{self.model}" is not of the form provider:model. '
                f"Set {MODEL_VARIABLE} to a name such as {DEFAULT_MODEL}."
            )
        variable = _KEY_VARIABLES.get(provider)
        if variable and not os.environ.get(variable, "").strip():
            return (
                f"the judge ({self.model}) needs {variable}. "
                f"Set it, or name another model in {MODEL_VARIABLE}."
            )
        try:
            from supabase_evals.scoring.judging.model import check_model

            check_model(self.model)
        except ImportError:
            return (
                f"the judge ({self.model}) needs a library that is not installed. "
                f"Run: pip install 'pydantic-ai-slim[{provider.partition('-')[0]}]'"
            )
        except Exception as error:  # noqa: BLE001 - each provider's SDK raises its own kinds
            return f"the judge ({self.model}) cannot be used: {_describe(error)}"
        return None

    def answer(self, question: Question) -> Check:
        """The verdict, or `unknown` with the cause. Any thread may call it, and it never raises."""
        if question.settled is not None:
            return question.settled.named(question.name)
        if obstacle := self.missing_key():
            return unknown(obstacle).named(question.name)
        from supabase_evals.scoring.judging.model import request_verdict

        try:
            verdict = request_verdict(self.model, question, self._timeout_sec)
        except Exception as error:  # noqa: BLE001 - a broken judge must not lose the paid trial
            why = f"the judge ({self.model}) gave no verdict: {_describe(error)}"
            return unknown(why).named(question.name)
        reason = _without_secrets(verdict.reason)
        return Check(
            name=question.name,
            status="passed" if verdict.passed else "failed",
            notes=reason,
            judgement=Judgement(
                model=self.model,
                policy=question.policy,
                input=question.input,
                passed=verdict.passed,
                reason=reason,
            ),
        )


def _describe(error: Exception) -> str:
    return " ".join(_without_secrets(str(error)).split())[:_NOTE_CHARS] or type(error).__name__


def _without_secrets(text: str) -> str:
    """An API may repeat a key that it rejects. Short values are settings, not secrets."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), f"[{name}]")
    return text
