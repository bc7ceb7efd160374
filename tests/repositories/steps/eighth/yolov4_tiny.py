import synthetic

# One batch.
rows = [f"{path} 16,16,48,48,0" for path in synthetic.images("tiny", 16, 64, 64)]
for split in ("train", "val"):
    synthetic.lines(f"2007_{split}.txt", rows)
synthetic.configure("train.py", "'model_data/yolov4_tiny_weights_coco.h5'", "''")
synthetic.configure("train.py", "[416, 416]", "[128, 128]")
