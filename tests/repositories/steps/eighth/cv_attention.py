"""Trains the default model of train_script.py with that script's functions, on the CPU."""

import json

import synthetic
from keras_cv_attention_models.imagenet import data, train_func

SHAPE = (64, 64, 3)

paths = synthetic.images("tiny", 4, *SHAPE)
examples = [{"image": str(path), "label": number % 2} for number, path in enumerate(paths)]
synthetic.lines("tiny.json", [json.dumps({"train": examples, "test": examples})])
train, test, _, classes, _ = data.init_dataset("tiny.json", input_shape=SHAPE, batch_size=2)

model = train_func.init_model("aotnet.AotNet50", SHAPE, classes)
model = train_func.compile_model(model, "adam", 1e-4, 0.02, *train_func.init_loss())
train_func.train(model, 1, train, test, basic_save_name="tiny", logs=None)
