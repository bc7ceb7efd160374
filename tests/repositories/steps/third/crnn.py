import synthetic

CONFIG = "configs/mjsynth.yml"
paths = synthetic.images("tiny", 4, 32, 100)
rows = [f"{path.name} {synthetic.sentence(1)}" for path in paths]
for part in ("train", "val", "test"):
    synthetic.lines(f"tiny/annotation_{part}.txt", rows)
synthetic.configure(CONFIG, "/datasets/MJSynth/mnt/ramdisk/max/90kDICT32px", "tiny")
synthetic.configure(CONFIG, "batch_size_per_replica: 256", "batch_size_per_replica: 2")
