"""Which surface a command is about."""

from collections.abc import Collection, Mapping

from rankwh.results.errors import InputError, listed, suggestion


def one_surface(
    served: Mapping[str, Collection[str]], named: str | None, models: Collection[str], default: str | None, when: str
) -> str:
    """The one that is `named`, or else the only one that has all the `models`. `served` gives each one's models."""
    if named is not None:
        alike = [name for name in served if name.lower() == named.lower()]
        if named in served or len(alike) == 1:
            return named if named in served else alike[0]
        raise InputError(f"the surface '{named}' has no requests in {when}. {suggestion(named, served)}")
    # A name that is no model anywhere is a slip, or an arm, and the command knows better what to say of it.
    known = [model for model in models if any(model in own for own in served.values())]
    fitting = [name for name, own in served.items() if all(model in own for model in known)]
    if default in fitting:
        return default
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise InputError(f"no figure mixes two surfaces. Choose one with --surface: {listed(fitting, most=20)}.")
    places = (f"'{model}' serves {listed([name for name in served if model in served[name]])}" for model in known)
    raise InputError(f"{'; '.join(places)}. Models can be set side by side only on one surface.")
