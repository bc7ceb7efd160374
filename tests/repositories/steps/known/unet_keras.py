import synthetic

voc = "VOCdevkit/VOC2007"
for number in range(4):
    synthetic.png(f"{voc}/JPEGImages/{number}.jpg", synthetic.pixels(64, 64))
    synthetic.png(f"{voc}/SegmentationClass/{number}.png", synthetic.pixels(64, 64, 1) % 2)
for split in ("train", "val"):
    synthetic.lines(f"{voc}/ImageSets/Segmentation/{split}.txt", range(4))
synthetic.configure("train.py", '"model_data/unet_vgg_voc.h5"', '""')
synthetic.configure("train.py", "[512, 512]", "[64, 64]")
