import numpy as np
import synthetic

CONFIG = "config/tusimple_lanenet.yaml"
HEIGHT, WIDTH = 128, 256

lanes = np.zeros((HEIGHT, WIDTH), np.uint8)
lanes[:, 80:90] = 20
lanes[:, 160:170] = 70
for path in synthetic.images("tiny/gt_image", 10, HEIGHT, WIDTH):
    synthetic.png(f"tiny/gt_binary_image/{path.name}", (lanes > 0) * 255)
    synthetic.png(f"tiny/gt_instance_image/{path.name}", lanes)

synthetic.configure(CONFIG, "REPO_ROOT_PATH/data/training_data_example", "tiny")
synthetic.configure(CONFIG, "[512, 256]", f"[{WIDTH}, {HEIGHT}]")
synthetic.configure(CONFIG, "BATCH_SIZE: 32", "BATCH_SIZE: 2")
synthetic.configure(CONFIG, "MULTI_GPU:\n        ENABLE: True", "MULTI_GPU:\n        ENABLE: False")
