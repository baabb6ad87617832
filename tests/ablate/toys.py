"""Inputs on which a whole plan runs in seconds."""

import csv
import datetime
import json

import numpy as np

from tests.support.series import stack, write_csv

DAYS = 400
EFFECTS = {"half price sale": 2.0, "store closed": 0.1}


def day(number):
    return (datetime.date(2023, 1, 1) + datetime.timedelta(number)).isoformat()


def write_shops(folder, seed=0, shops=3, days=DAYS, truthful=True):
    """A dataset of daily sales that events move. If not `truthful`, the events name other days."""
    random = np.random.RandomState(seed)
    series, events = {}, []
    for shop in (f"shop {n}" for n in range(shops)):
        week = 1 + 0.2 * np.sin(2 * np.pi * np.arange(days) / 7)
        units = random.uniform(40, 90) * week * np.exp(0.05 * random.randn(days))
        for slot in range(5, days - 12, 12):
            text = random.choice(list(EFFECTS))
            real, other = slot + random.randint(9, size=2)
            units[real : real + 3] *= EFFECTS[text]
            start = int(real if truthful else other)
            said = text if truthful else random.choice(list(EFFECTS))
            events.append((shop, said, day(start - 20), day(start), day(start + 3)))
        series[shop] = {
            "timestamp": [day(n) for n in range(days)],
            "units": units.round(1),
            "price": (5 + random.randn(days)).round(2),
        }
    folder.mkdir(parents=True)
    write_csv(folder / "series.csv", stack(series))
    names = ["id", "text", "timestamp", "start", "end"]
    write_csv(folder / "events.csv", dict(zip(names, zip(*events, strict=True), strict=True)))
    write_csv(folder / "entities.csv", {"id": series, "description": [f"the {s}" for s in series]})
    facts = {"frequency": "1d", "target_columns": ["units"], "covariate_columns": ["price"]}
    (folder / "dataset.json").write_text(json.dumps(facts))
    return folder


def write_vectors(path):
    texts = [*EFFECTS, "price", "Sampled every day.", *(f"the shop {n}" for n in range(9))]
    lines = [
        json.dumps({"text": text, "vector": np.random.RandomState(n).randn(8).tolist()})
        for n, text in enumerate(texts)
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def read_report(folder, group="overall", metric="WSQL"):
    """{variant: record}"""
    with open(folder / "report.csv", newline="") as file:
        records = list(csv.DictReader(file))
    return {r["variant"]: r for r in records if (r["group"], r["metric"]) == (group, metric)}
