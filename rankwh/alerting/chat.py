"""Each chat service's payload. Names from the logs stay text in all of them: no mention, link or markup."""

import html
import re
from collections.abc import Sequence
from typing import Any

from rankwh.results.rows import Row
from rankwh.settings.monitoring import WebhookFormat

# What follows "https://" in each service's addresses. Some are known by their path, as they also run on private hosts.
_ADDRESSES: dict[WebhookFormat, str] = {
    "slack": r"hooks\.slack\.com/services/",
    "teams": r"[^/]+(/webhookb2/|\.(powerplatform\.(com|microsoft\.us)|logic\.azure\.(com|us))[:/])",
    "google-chat": r"[^/]+/v1/spaces/[^/]+/messages",
    # With /slack at its end, a Discord address takes the plain post.
    "discord": r"[^/]+/api(/v\d+)?/webhooks/\d+/[\w-]+/?(\?|$)",
    "dingtalk": r"[^/]+/robot/send\?",
    "feishu": r"[^/]+/open-apis/bot/v2/hook/",
    "wecom": r"[^/]+/cgi-bin/webhook/send\?",
}
# Discord takes 2,000 characters, and WeCom 2,048 bytes.
_MOST_BYTES = 1_900
_MORE = "… The command prints the rest."
_ZERO_WIDTH_SPACE = "\u200b"
_DISCORD_SUPPRESS_EMBEDS = 4


def format_of(address: str) -> WebhookFormat:
    """The service that an address belongs to, or else plain JSON."""
    return next((name for name, form in _ADDRESSES.items() if re.match(f"https?://{form}", address)), "json")


def payload(form: WebhookFormat, lines: Sequence[str], firing: Sequence[Row]) -> dict[str, Any]:
    """`lines` are a title and a paragraph for each incident."""
    text = "\n".join(lines)
    match form:
        case "json":
            # Mattermost and Rocket.Chat read this as Markdown, and Slack reads <…> as a link or a mention.
            return {"text": _fitted(html.escape(_inert(text).replace("](", "] ("), quote=False)), "alerts": firing}
        case "slack":
            return {"text": _fitted(html.escape(_inert(text), quote=False)), "mrkdwn": False}
        case "teams":
            # A TextRun, unlike a TextBlock, is never read as Markdown.
            runs = [{"type": "TextRun", "text": line} for line in _fitted(_without_tags(text)).splitlines()]
            body = [{"type": "RichTextBlock", "inlines": [run]} for run in runs]
            card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
            attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
            return {"type": "message", "attachments": [attachment]}
        case "google-chat":
            return {"text": _fenced(_fitted(_without_tags(text)))}
        case "discord":
            content = _fenced(_fitted(text))
            return {"content": content, "allowed_mentions": {"parse": []}, "flags": _DISCORD_SUPPRESS_EMBEDS}
        case "dingtalk" | "wecom":
            return {"msgtype": "text", "text": {"content": _fitted(_without_tags(text))}}
        case "feishu":
            return {"msg_type": "text", "content": {"text": _fitted(_without_tags(text).replace("](", "] ("))}}


def _fitted(text: str) -> str:
    """Escapes make a text longer, so this comes after them."""
    if len(text.encode()) <= _MOST_BYTES:
        return text
    return text.encode()[: _MOST_BYTES - len(_MORE.encode())].decode(errors="ignore") + _MORE


def _inert(text: str) -> str:
    """An invisible space keeps @channel from being a mention, and leaves ndcg@10 as it is."""
    return re.sub(r"@(?!\d)", f"@{_ZERO_WIDTH_SPACE}", text)


def _without_tags(text: str) -> str:
    """These services read <…> as a mention or a link, and have no escape for it."""
    return text.replace("<", "‹").replace(">", "›")


def _fenced(text: str) -> str:
    return "```\n" + text.replace("`", "'") + "\n```"
