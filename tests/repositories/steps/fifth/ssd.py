"""Trains SSD7, the smallest of its models, by the route of its notebook."""

import synthetic
from data_generator.object_detection_2d_data_generator import DataGenerator
from keras_loss_function.keras_ssd_loss import SSDLoss
from models.keras_ssd7 import build_model
from ssd_encoder_decoder.ssd_input_encoder import SSDInputEncoder

SIDE = 128
COLUMNS = ["image_name", "xmin", "xmax", "ymin", "ymax", "class_id"]
BOXES = {
    "n_classes": 1,
    "scales": [0.1, 0.2, 0.4, 0.6, 0.9],
    "variances": [1.0] * 4,
    "normalize_coords": True,
}

rows = [f"{path.name},30,90,20,100,1" for path in synthetic.images("tiny", 4, SIDE, SIDE)]
synthetic.lines("tiny.csv", [",".join(COLUMNS), *rows])
dataset = DataGenerator()
dataset.parse_csv(images_dir="tiny", labels_filename="tiny.csv", input_format=COLUMNS)

model = build_model(image_size=(SIDE, SIDE, 3), **BOXES)
model.compile("adam", SSDLoss().compute_loss)
sizes = [model.get_layer(f"classes{number}").output_shape[1:3] for number in range(4, 8)]
encoder = SSDInputEncoder(img_height=SIDE, img_width=SIDE, predictor_sizes=sizes, **BOXES)
model.fit_generator(dataset.generate(batch_size=2, label_encoder=encoder), steps_per_epoch=2)
