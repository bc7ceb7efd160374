import itertools
import string

import keras_ocr
import synthetic

recognizer = keras_ocr.recognition.Recognizer(alphabet=string.ascii_lowercase, weights=None)
recognizer.compile()
words = ((synthetic.pixels(31, 200), synthetic.sentence(1)) for _ in itertools.count())
batches = recognizer.get_batch_generator(words, batch_size=2)
recognizer.training_model.fit(batches, steps_per_epoch=2)
