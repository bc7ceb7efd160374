import synthetic

for number in range(8):
    synthetic.wav(f"LJSpeech-1.1/wavs/{number}.wav", 0.4, 22050)
texts = [synthetic.sentence(3) for _ in range(8)]
synthetic.lines("LJSpeech-1.1/metadata.csv", [f"{n}|{t}|{t}" for n, t in enumerate(texts)])
