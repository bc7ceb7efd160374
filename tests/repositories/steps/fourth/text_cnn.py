import synthetic

for part in ("train", "val", "test"):
    rows = [f"{category}\t{synthetic.sentence()}" for category in ("体育", "财经") * 2]
    synthetic.lines(f"data/cnews/cnews.{part}.txt", rows)
