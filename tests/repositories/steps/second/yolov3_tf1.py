import synthetic

boxes = [f"{path} 16,16,64,64,0" for path in synthetic.images("tiny", 6, 96, 96)]
for split in ("train", "test"):
    synthetic.lines(f"data/dataset/voc_{split}.txt", boxes)
synthetic.configure("core/config.py", "[320, 352, 384, 416, 448, 480, 512, 544, 576, 608]", "[64]")
