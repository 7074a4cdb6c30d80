"""[alerts] and [prometheus]."""

from rankwh.settings.section import Section


class Alerts(Section):
    pass


class Prometheus(Section):
    pass
