import json
from pathlib import Path

import synthetic

STAYS = 8

config = json.loads(Path("mimic3models/resources/discretizer_config.json").read_text())
channels = config["id_to_channel"]


def row(hour):
    """Only the heart rate is measured."""
    rate = str(synthetic.random.randint(60, 120))
    return ",".join([str(hour), *(rate if name == "Heart Rate" else "" for name in channels)])


listed = ["stay,y_true"]
for stay in range(STAYS):
    file = f"{stay}_episode1_timeseries.csv"
    synthetic.lines(f"tiny/train/{file}", [",".join(["Hours", *channels]), *map(row, range(1, 48))])
    listed.append(f"{file},{stay % 2}")

for fold in ("train", "val"):
    synthetic.lines(f"tiny/{fold}_listfile.csv", listed)
