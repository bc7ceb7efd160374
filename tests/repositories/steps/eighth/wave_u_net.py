"""Writes one song's records where the training script looks for a prepared data set."""

import Datasets
import synthetic

SOURCES = ["accompaniment", "vocals"]
SETTINGS = {"source_names": SOURCES, "expected_sr": 22050, "mono_downmix": True}
SHAPE = [2, 1024, 1]

song = {name: f"tiny/{name}.wav" for name in [*SOURCES, "mix"]}
for path in song.values():
    synthetic.wav(path, 1, SETTINGS["expected_sr"])
for split in ("train", "valid", "test"):
    prefix = synthetic.new_file(f"data/task_voice_sr_22050_mono_True/{split}/0_")
    Datasets.write_records([song], SETTINGS, SHAPE, SHAPE, str(prefix))
