"""The served pages, asked for in this process and read as text."""

import csv
import html
import io
import re

import rankwh
from rankwh.dashboard.live import Live
from rankwh.dashboard.routes import application


def words(page):
    """The text of some HTML, without its charts and its links to downloads."""
    page = re.sub(r'(?s)<style.*?</style>|<svg.*?</svg>|<label.*?</label>|<a class="csv".*?</a>', " ", page)
    page = re.sub(r"<[^>]*>", " ", re.sub(r"</?(bdi|wbr|a|span|i)\b[^>]*>", "", page))
    return " ".join(html.unescape(page).split())


def text(page, part):
    """The words of the section, the article or the text to paste that has this id."""
    return words(re.search(rf'(?s)<(section|article|pre) id="{part}".*?</\1>', page)[0])


class Site:
    def __init__(self, project):
        app = application(Live(rankwh.load_settings(project.config)))
        app.testing = True
        self.client = app.test_client()

    def get(self, address):
        return self.client.get(address, follow_redirects=True)

    def page(self, address, part=None):
        response = self.get(address)
        assert response.status_code == 200, words(response.text)
        return text(response.text, part) if part else response.text

    def table(self, address):
        response = self.get(f"{address}{'&' if '?' in address else '?'}format=csv")
        assert response.mimetype == "text/csv", words(response.text)
        return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))
