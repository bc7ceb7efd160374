"""train.py starts from scratch only when --weights is None, which no command line can say."""

import synthetic
import train
from absl import app, flags
from core.config import cfg

pictures = synthetic.images("pictures", 4, 128, 128)
synthetic.lines("boxes.txt", (f"{path} 20,20,100,90,0" for path in pictures))
for part in (cfg.TRAIN, cfg.TEST):
    part.ANNOT_PATH, part.INPUT_SIZE = "boxes.txt", 96
cfg.TRAIN.FISRT_STAGE_EPOCHS = 0
flags.FLAGS.set_default("weights", None)
app.run(train.main)
