"""Writes lines of text in the layout of the Washington data set."""

import synthetic

FOLDER = "datasets/washington"

names = [f"270-{number:02}" for number in range(8)]
for name in names:
    synthetic.png(f"{FOLDER}/data/line_images_normalized/{name}.png", synthetic.pixels(64, 256, 1))
spelled = ("|".join(map("-".join, synthetic.sentence(2).split())) for _ in names)
synthetic.lines(
    f"{FOLDER}/ground_truth/transcription.txt",
    (f"{names[number]} {text}" for number, text in enumerate(spelled)),
)
for split, part in (("train", names[:4]), ("valid", names[4:6]), ("test", names[6:])):
    synthetic.lines(f"{FOLDER}/sets/cv1/{split}.txt", part)
