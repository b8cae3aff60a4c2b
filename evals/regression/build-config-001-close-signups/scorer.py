from collections.abc import Iterator

from supabase_evals.scoring import Check, Evidence, Needs, failed, passed, settings_of

NEEDS = Needs(before=True)
SIGNUP = "auth.enable_signup"


def score(evidence: Evidence) -> Iterator[Check]:
    yield signups_are_closed(evidence).named("sign-ups are closed")
    yield nothing_else_changed(evidence).named("every other setting is as it was")


def signups_are_closed(evidence: Evidence) -> Check:
    settings = settings_of(evidence)
    if isinstance(settings, Check):
        return settings
    seen = f"{SIGNUP} is {settings.get(SIGNUP, 'not set')!r}"
    return passed(seen) if settings.get(SIGNUP) is False else failed(f"{seen}; expected False")


def nothing_else_changed(evidence: Evidence) -> Check:
    before, after = settings_of(evidence.at_start()), settings_of(evidence)
    if isinstance(before, Check):
        return before
    if isinstance(after, Check):
        return after
    keys = sorted((before.keys() | after.keys()) - {SIGNUP})
    changed = [key for key in keys if before.get(key) != after.get(key)]
    return failed(f"changed: {', '.join(changed)}") if changed else passed()
