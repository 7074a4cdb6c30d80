"""How numbers and lists of names are written for people, on the command line and on the pages alike."""


def number(value: float, decimals: int = 4) -> str:
    """With grouped digits. A count has no decimals, and a fraction too small for them has an exponent."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.1e}" if 0 < abs(value) < 5e-5 else f"{value:,.{decimals}f}"


def share(value: float) -> str:
    """A part that is nearly none, or nearly all, is never rounded to look so."""
    return "<0.1%" if 0 < value < 0.001 else ">99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def change(difference: float, base: float | None) -> str:
    """As a share of the base, if that is not 0. A fall that rounds to nothing has no sign."""
    text = f"{difference / abs(base):+.1%}" if base else f"{difference:+.3g}"
    return text if text.strip("-0.%") else text[1:]


def p_value(value: float) -> str:
    """One of 1e-188 says no more than one under 0.0001."""
    return "<0.0001" if value < 0.0001 else f"{value:.4f}"


def joined(names: list[str], word: str = "and") -> str:
    """Names as a sentence lists them: a, b and c."""
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
