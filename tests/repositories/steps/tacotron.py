"""Four clips, laid out as LJ Speech is."""

import synthetic

for number in range(4):
    synthetic.wav(f"LJSpeech-1.1/wavs/{number}.wav", 0.5, rate=22050)
text = synthetic.sentence(3)
synthetic.lines("LJSpeech-1.1/metadata.csv", (f"{number}|{text}|{text}" for number in range(4)))
