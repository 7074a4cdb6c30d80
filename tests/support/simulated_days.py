"""Days of simulated traffic, with a chosen quality."""

import duckdb
import numpy as np

from support.traffic import ago

CATEGORIES = ("books", "home", "toys")
SETTINGS = 'measures = ["ctr", "conversion_rate", "revenue"]\ndimensions = ["category"]\n'


def day_of(back, requests=1_500, quality=0.53, buying=0.03, model="v1", hours=24, broken=None, **facts):
    """Lists of one item, so NDCG is the share that is clicked. `broken` gives some categories another quality."""
    random = np.random.default_rng([back % 1_000, *model.encode(), *"".join(facts.values()).encode()])
    count = round(requests * random.normal(1, 0.04) * (1.15 if ago(back).weekday() >= 5 else 1))
    category = random.choice(len(CATEGORIES), count)
    clicks = random.random(count) < np.array([(broken or {}).get(each, quality) for each in CATEGORIES])[category]
    buys = clicks & (random.random(count) < buying / 0.53)
    return {
        "ts": np.datetime64(ago(back), "us") + (random.random(count) * hours * 3600).astype("timedelta64[s]"),
        "model": np.full(count, model),
        **{name: np.full(count, value) for name, value in facts.items()},
        "category": np.array(CATEGORIES)[category],
        "click": clicks,
        "purchase": buys,
        "revenue": buys * np.round(random.lognormal(3, 0.8, count), 2),
    }


def publish(project, days, settings):
    traffic = {name: np.concatenate([day[name] for day in days]) for name in days[0]}
    traffic["request_id"] = np.arange(len(traffic["ts"]))
    with duckdb.connect() as engine:
        engine.register("traffic", traffic)
        texts = ", ".join(f"nullif({name}::text, '') as {name}" for name in traffic if traffic[name].dtype.kind == "U")
        rows = f"select * replace ({texts}), 'a' as item_id, 1 as position"
        engine.sql(f"{rows} from traffic").write_parquet(str(project.folder / "log.parquet"))
    project.settings(f'{settings}[impressions]\npath = "log.parquet"\n[alerts]\n')
    project.build(traffic["ts"].min().item().date(), traffic["ts"].max().item().date())
    return project
