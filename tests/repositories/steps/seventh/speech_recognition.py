import automatic_speech_recognition as asr
import numpy as np
import synthetic
from tensorflow import keras

BANDS = 160

rows = ["path,transcript"]
for number in range(2):
    synthetic.wav(f"tiny/{number}.wav", 1)
    rows.append(f"tiny/{number}.wav,{synthetic.sentence(3)}")
synthetic.lines("tiny.csv", rows)

alphabet = asr.text.Alphabet(lang="en")
pipeline = asr.pipeline.CTCPipeline(
    alphabet,
    asr.features.FilterBanks(BANDS, winlen=0.02, winstep=0.01, winfunc=np.hanning),
    asr.model.get_deepspeech2(BANDS, alphabet.size, is_mixed_precision=False, rnn_units=8),
    keras.optimizers.Adam(),
    asr.decoder.GreedyDecoder(),
)

# These are the parts of pipeline.fit, which preprocesses its data twice and so loses the labels.
dataset = asr.dataset.Audio.from_csv("tiny.csv", batch_size=1)
dataset = pipeline.wrap_preprocess(dataset, is_extracted=False, augmentation=None)
pipeline.compile_model()
pipeline.model.fit(dataset)
