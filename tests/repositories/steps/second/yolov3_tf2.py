import synthetic

boxes = [f"{path} 16,16,64,64,0" for path in synthetic.images("tiny", 4, 96, 96)]
for split in ("train", "test"):
    synthetic.lines(f"mnist/mnist_{split}.txt", boxes)
synthetic.lines("mnist/mnist.names", ["thing", "other"])
settings = "yolov3/configs.py"
synthetic.configure(settings, "= 416", "= 96")
synthetic.configure(settings, "TRANSFER              = True", "TRANSFER = False")
