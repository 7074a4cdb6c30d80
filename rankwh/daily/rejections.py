"""Where a log's bad rows are, and what to do about them."""

import re

from rankwh.daily.damage import Damage
from rankwh.engines import Engine
from rankwh.inputs.float_ids import IDS
from rankwh.inputs.tidy import WRONG_ENCODING
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from rankwh.results import limits
from rankwh.results.errors import count_of, place
from rankwh.results.rows import Row
from rankwh.settings import Settings

_MEND = "Mend the log, or raise max_rejected to leave such rows out."
_REMEDIES = {
    WRONG_ENCODING: 'Save the file as UTF-8, or name its encoding, such as encoding = "gbk" or "cp1252".',
    "no_ts": "Log the time of every row, even if your tracker makes it optional. Remove other lines, such as totals.",
    "unreadable_ts": 'Write times as ISO 8601, or set timestamp_format, such as "%d/%m/%Y %H:%M".',
    "unreadable_published_at": 'Write times as ISO 8601, or set timestamp_format, such as "%d/%m/%Y".',
    "early_ts": "Mend the clock or the export that wrote these times, or raise max_rejected to leave such rows out.",
    "future_ts": "Mend the clock or the export that wrote these times, or raise max_rejected to leave such rows out.",
    **{
        f"rounded_{name}": "It was saved as a float, which is too short for it. Export ids as text or as integers."
        for name in IDS
    },
    **{
        f"infinite_{name}": f"Text that is no number, such as $20, is NaN in an expression. {_MEND}"
        for name in ("revenue", "seconds", "value")
    },
    "list_too_long": f"Cut the list to what was shown. The limit is {limits.LIST_LENGTH:,} items.",
    "two_users": "Map request_id to something that is unique to one list.",
    "two_models": "Map request_id to something that is unique to one list.",
    "two_items": "If each page counts from 1, map position to one that runs across the pages.",
}


def unreadable_files(engine: Engine, package: Package, settings: Settings, name: str, source: str) -> list[Damage]:
    """The files in which too many lines have no usable time. Such a line has no day to be weighed against."""
    damages = []
    for bad in engine.rows(package.query("checks/unreadable_lines", name=name, source=source)):
        if bad["unreadable"] > settings.max_rejected * bad["lines"]:
            fault = "have no usable time" if bad["code"] in ("early_ts", "future_ts") else "cannot be read"
            message = (
                f"{bad['unreadable']:,} of {count_of(bad['lines'], 'line')} in {bad['file']} {fault}, "
                f"more than max_rejected ({settings.max_rejected:g}) allows.\n"
                f"{describe_bad_row(bad)}"
            )
            days = Span(bad["cut_on"] or bad["first_day"], bad["last_day"]) if bad["last_day"] else None
            damages.append(Damage(bad["file"], message, days))
    return damages


def with_first_row(engine: Engine, package: Package, settings: Settings, finding: Row) -> str:
    """A finding of the check rejected_rows, with the first of its rows, and the remedy for that one."""
    first, *others = engine.rows(package.query("checks/rejections", finding=finding))
    request = f", request {first['request_id']}" if first["request_id"] else ""
    lines = [finding["detail"].partition("\n")[0], f"{place(first['file'], first['line'])}{request}: {_cause(first)}"]
    lines += [f"Also {bad['row_count']:,} for: {bad['reason']}." for bad in others[:3]]
    return "\n".join([*lines, _remedy(first, settings)])


def describe_bad_row(bad: Row, remedy: str = _MEND) -> str:
    """Where it is, what is wrong, and the remedy for that reason or else the one given."""
    return f"{place(bad['file'], bad['line'])}: {_cause(bad)}\n{_REMEDIES.get(bad['code'], remedy)}"


def _remedy(bad: Row, settings: Settings) -> str:
    """A setting is offered for pasting only if the bad row shows that it fits."""
    if bad["code"] == "position_too_low":
        if settings.impressions.first_position == 0:
            return "Leave negative positions out with `where` under [impressions]."
        return f"If your log counts from zero, set first_position = 0 under [impressions] in {settings.file.name}."
    if bad["code"] not in ("items_not_a_list", "items_are_objects"):
        return _REMEDIES.get(bad["code"], _MEND)
    name = bad.get("input", "impressions")
    column, detail = settings.inputs[name].columns.get("items", "items"), bad["detail"] or ""
    is_named = re.fullmatch(r"[\w.]+", column)
    if bad["code"] == "items_are_objects":
        advice = f"Map it to their ids under [{name}.columns]"
        value = f"json_extract_string({column}, '$[*].{detail}')" if detail else None
    else:
        advice = f'Write it as ["a", "b"], or split it under [{name}.columns]'
        separator = next((each for each in (" | ", "|", "; ", ";", ", ", ",", " ") if each in detail), None)
        value = f"string_split({column}, '{separator}')" if separator and detail[0] not in "[(\"'" else None
    return f'{advice}: items = "{value}"' if value and is_named else f"{advice}."


def _cause(bad: Row) -> str:
    return f"{bad['reason']}: {bad['detail']!r}" if bad["detail"] else f"{bad['reason']}."
