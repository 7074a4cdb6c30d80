"""A mean over the queries, and how sure it is.

With a model's labels this is prediction-powered inference (Angelopoulos and others, 2023), at weight 1: the model's
mean over all the queries, plus its mean error on those that people labelled too.
"""

from dataclasses import dataclass

from rankwh.statistics.significance import Estimate


@dataclass(frozen=True)
class Moments:
    """A row of moments.sql. A query's `known` value is the model's, or else people's; its `error` is people's less
    the model's. Each variance is that of a mean, and is None for fewer than two queries.
    """

    segment: str
    measure: str
    queries: int
    by_people: int
    by_model: int
    by_both: int
    model_share: float  # of the weight
    known_mean: float
    known_variance: float | None
    people_mean: float | None
    people_variance: float | None
    error_mean: float | None
    error_variance: float | None
    effective_people: float | None
    effective_both: float | None
    drift: float | None  # of the model's values on people's queries from its values on all, in standard deviations
    witnesses: int  # people's queries on which either value is not 0
    wins: int
    ties: int
    losses: int
    moves: list[float] | None

    @property
    def leans_on_model(self) -> bool:
        return self.by_people < self.queries

    @property
    def value(self) -> float | None:
        """None if nothing tells the model's error, as in a segment that people left out."""
        if not self.leans_on_model:
            return self.people_mean
        return None if self.error_mean is None else self.known_mean + self.model_share * self.error_mean

    @property
    def estimate(self) -> Estimate | None:
        """Its variance is what people's labels of every query would leave, and then that of the model's mean error.

        People's few queries may happen to vary little, so the first part is at least what the model's labels show.
        """
        if self.value is None or self.people_variance is None or self.effective_people is None:
            return None
        if not self.leans_on_model:
            return Estimate(self.value, self.people_variance, self.effective_people - 1)
        if self.error_variance is None or self.known_variance is None or self.effective_both is None:
            return None
        of_queries = max(self.people_variance * self.by_people / self.queries, self.known_variance)
        of_error = self.model_share**2 * (1 - self.by_both / self.by_model) * self.error_variance
        return Estimate(self.value, of_queries + of_error, self.effective_both - 1)

    @property
    def worth(self) -> float | None:
        """How many queries people would have had to label, without the model, for as narrow an interval."""
        if not (self.people_variance and (estimate := self.estimate)):
            return None
        return self.by_people * self.people_variance / estimate.variance

    @property
    def chance_of_drift(self) -> float:
        """The p-value of people's queries being a random sample of the model's."""
        if not (self.leans_on_model and self.drift):
            return 1.0
        return Estimate(self.drift, 1 / self.by_both - 1 / self.by_model, self.by_model - 1).p_value
