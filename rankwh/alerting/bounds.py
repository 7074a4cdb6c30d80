"""The two rules: from a series' earlier days, whether its latest value is news. docs/alert-rules.md explains them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rankwh.alerting import onset
from rankwh.alerting.baseline import (
    MONTH,
    ROUNDING,
    SETTLING_DAYS,
    WEEK,
    Counts,
    Fit,
    Flags,
    Floats,
    collapse_level,
    median,
    sampling_margin,
    usual_days,
)

DRIFT_DAYS = 2 * WEEK
_NOISE_DAYS = 5 * WEEK
# How the chance of a false alarm is shared out: among series, between directions, and among tests.
_TOTAL_WEIGHT = 4
_HARMFUL_SHARE = 0.85
_ONE_DAY_SHARE, _TWO_DAY_SHARE, _DRIFT_SHARE = 0.7, 0.2, 0.1
# A limit is a quantile of Student's t(3), times a + b / degrees of freedom. These (a, b) are fitted so that the
# simulation in benchmarks/error_rates keeps to `false_alarms`, with short histories and correlated days too.
_ONE_DAY_SCALE, _TWO_DAY_SCALE, _DRIFT_SCALE = (0.65, 2.5), (0.7, 4.0), (0.4, 6.0)


@dataclass(frozen=True)
class Watched:
    """Series that are checked together. Arrays are laid out as in baseline.py; those with one column hold a fact
    about each series."""

    values: Floats
    requests: Floats
    variance: Floats  # of one request's value
    harm: Floats  # -1 where a drop does harm, and 1 where a rise does
    least_drift: Floats  # as a share of the level


@dataclass(frozen=True)
class Findings:
    """One value for each series. The usual range is NaN where there is too little history."""

    expected: Floats
    lower: Floats
    upper: Floats
    is_unusual: Flags  # outside the usual range
    fires: Flags
    is_drift: Flags
    began: Counts  # days before the checked one
    support: Floats  # for each start of a sudden change, as onset.py lays it out


def three_sigma(values: Floats) -> Findings:
    """The mean of the seven days before, give or take three population standard deviations."""
    week = values[:, -WEEK - 1 : -1]
    mean, margin = week.mean(axis=1), 3 * week.std(axis=1)
    fires = np.abs(values[:, -1] - mean) > margin + ROUNDING
    began, support = np.zeros(len(mean), int), np.zeros((len(mean), 1))
    return Findings(mean, mean - margin, mean + margin, fires, fires, np.zeros_like(fires), began, support)


def risks(is_total: Flags, false_alarms: float) -> Floats:
    """Each series' share of the chance of a false alarm. Shares add up, however the series depend on each other."""
    weights = np.where(is_total, _TOTAL_WEIGHT, 1.0)
    return np.asarray(false_alarms * weights / weights.sum())


def calibrated(watched: Watched, risk: Floats) -> Findings:
    """A steady series with tails as heavy as those of t(3) fires with about the chance `risk`."""
    values = watched.values
    # The squared error that sampling alone gives each day's value.
    noise = watched.variance / np.maximum(watched.requests, 1)
    sampling = sampling_margin(noise, risk)
    usual = usual_days(values, noise, risk)
    # A week of history is enough, even if an outage has taken two days of it.
    has_history = (~np.isnan(values[:, :-1])).sum(axis=1, keepdims=True) >= WEEK
    fit = Fit(values, usual.baseline & has_history, fewest=WEEK - 2)
    thinness = sampling_margin(_extra_noise(noise, fit), risk)

    spread, student = fit.spread(), -stdtrit(fit.freedom, risk / 2)

    def margin(spreads: Floats) -> Floats:
        """However flat the history, a margin leaves room for sampling."""
        scatter = np.hypot(np.maximum(spreads, student) * spread, thinness)
        return np.asarray(np.maximum(scatter, sampling) + ROUNDING)

    side = np.sign(fit.residuals[:, -1:])
    sided_risk = risk * np.where(side == watched.harm, _HARMFUL_SHARE, 1 - _HARMFUL_SHARE)
    one_day = _limit(sided_risk * _ONE_DAY_SHARE, _ONE_DAY_SCALE, fit)
    two_days = _limit(np.sqrt(sided_risk * _TWO_DAY_SHARE), _TWO_DAY_SCALE, fit) * (1 + 2 * fit.correlation)
    is_sudden = (side * fit.residuals > margin(one_day))[:, -1]
    is_sudden |= _on_last_two(side * fit.residuals > margin(two_days), values)

    usual_margin = margin(student)
    lower, upper = fit.expected - usual_margin, fit.expected + usual_margin
    for days in (1, 2):
        level = collapse_level(fit.expected, spread, noise, risk ** (1 / days))
        has_collapsed = (values < level)[:, -1] if days == 1 else _on_last_two(values < level, values)
        lower = np.where(has_collapsed[:, None], np.maximum(lower, level), lower)
        is_sudden |= has_collapsed

    support = onset.of_step(fit.residuals, fit.residuals[:, -1:], np.maximum(spread, np.sqrt(noise))[:, -1:])
    began, is_unusual = support.argmax(axis=1), ((values < lower) | (values > upper))[:, -1]
    expected, is_drift = fit.expected[:, -1], np.zeros_like(is_sudden)
    found = Findings(expected, lower[:, -1], upper[:, -1], is_unusual, is_sudden, is_drift, began, support)
    slow = _slow(watched, usual.days, risk * _DRIFT_SHARE, noise, sampling)
    # A slide that has left the usual range is still told as a slide, but a drop in the last two days is told as one.
    is_slow = slow.fires & ~np.isnan(expected) & (~is_sudden | (slow.is_drift & (began >= 2)))
    return Findings(**{name: np.where(is_slow, vars(slow)[name].T, each.T).T for name, each in vars(found).items()})


def _extra_noise(noise: Floats, fit: Fit) -> Floats:
    """A day with fewer requests than those of the fit is noisier than they were, by this squared error."""
    usual = np.where(fit.kept, noise, 0).sum(axis=1, keepdims=True) / np.maximum(fit.days, 1)
    return np.asarray(np.maximum(noise - usual, 0))


def _limit(chance: Floats, scale: tuple[float, float], fit: Fit) -> Floats:
    return np.asarray(-stdtrit(3, np.minimum(chance, 0.25)) * (scale[0] + scale[1] / fit.freedom))


def _on_last_two(flags: Flags, values: Floats) -> Flags:
    """Whether a flag is set on the checked day, and on the latest day before it that has a value."""
    before = np.where(np.isnan(values), 0, np.arange(values.shape[1]))[:, :-1].max(axis=1)
    return np.asarray(flags[:, -1] & flags[np.arange(len(flags)), before])


def _slow(watched: Watched, usual: Flags, risk: Floats, noise: Floats, sampling: Floats) -> Findings:
    """Harm that no single day shows: the checked day, and the median of two weeks, against the level of a month ago."""
    age = np.arange(watched.values.shape[1])[::-1]
    # If the history is too short to reach a month back, its first week gives the level, and its first five the noise.
    earlier = usual & (age >= DRIFT_DAYS) & ((age >= MONTH) | (usual.cumsum(axis=1) <= WEEK))
    levels = Fit(watched.values, earlier).level
    calm = Fit(watched.values, earlier | (usual & (usual.cumsum(axis=1) <= _NOISE_DAYS)))
    harm, level = watched.harm * (watched.values - levels), levels[:, -1:]
    recent = harm[:, -DRIFT_DAYS:]
    thinness = median(np.where(np.isnan(recent), np.nan, _extra_noise(noise, calm)[:, -DRIFT_DAYS:]))
    # The start of a slide looks like correlated noise, so the allowance for correlation is capped.
    scatter = np.hypot(np.minimum(1 + 1.5 * calm.correlation, 1.85) * calm.scatter, np.sqrt(thinness))
    margin = _limit(np.sqrt(risk), _DRIFT_SCALE, calm) * scatter
    floor = np.maximum(watched.least_drift * np.abs(level), sampling[:, -1:] / np.sqrt(DRIFT_DAYS / 2))
    margin = np.maximum(margin, floor) + ROUNDING

    beyond, known = (recent > margin).sum(axis=1), (~np.isnan(recent)).sum(axis=1)
    fires = (recent > margin)[:, -1] & (2 * beyond > known) & (known >= WEEK)
    began, is_drift = np.zeros(len(harm), int), np.zeros_like(fires)
    # An old outage, long since over, must not be taken for the start of this change.
    lasting = np.where(usual | (age <= SETTLING_DAYS), np.minimum(harm, 2 * harm[:, -1:]), np.nan)
    began[fires], is_drift[fires] = onset.of_shape(-lasting[fires])
    fires &= is_drift | (began <= SETTLING_DAYS)
    support = onset.of_step(harm, median(harm[:, -WEEK:]), calm.scatter)
    return Findings(level[:, 0], (level - margin)[:, 0], (level + margin)[:, 0], fires, fires, is_drift, began, support)
