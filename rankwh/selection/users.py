"""Who counts in an interval or a test. The same users are left out, and for the same reason, in every command."""

from dataclasses import dataclass
from typing import Self

from rankwh.engines import DuckDB
from rankwh.package.rendering import Package
from rankwh.results.errors import count_of, listed
from rankwh.statistics.significance import FEWEST_USERS


@dataclass(frozen=True)
class Users:
    busiest: dict[str, int]  # the requests of each user who made far more than the rest
    repeats: float  # how many requests without a user are taken to be one person's
    unit: str = "user_id"  # the id that stands for a user

    @classmethod
    def of(cls, engine: DuckDB, package: Package, unit: str) -> Self:
        [(users, repeats, busiest)] = engine.execute(package.query("selection/users"))
        return cls(dict(busiest or []), repeats if users >= FEWEST_USERS else 1, unit)

    def notes(self, lone_requests: int = 0) -> list[str]:
        """None of these names a user, so a report may show them."""
        busiest = (
            f"Far beyond the rest: {count_of(len(self.busiest), 'user')} with {sum(self.busiest.values()):,} "
            "requests, which no estimate or test counts. Such traffic is mostly from scrapers, monitors or a shared id."
        )
        lone = f"No {self.unit} on {count_of(lone_requests, 'request')}: " + (
            "the intervals assume that those people came as often as the known users."
            if self.repeats > 1
            else "the intervals take each for a person, and are too narrow if the same people made many."
        )
        return [*[busiest] * bool(self.busiest), *[lone] * bool(lone_requests)]

    @property
    def named(self) -> list[str]:
        return name_users("Users left out, with their requests", self.busiest)


def name_users(what: str, amounts: dict[str, int] | dict[str, float]) -> list[str]:
    users = [f"'{user}' ({amount:,.0f})" for user, amount in amounts.items()]
    return [f"{what}: {listed(users)}."] if users else []
