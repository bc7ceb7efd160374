import synthetic

for language in ("vi", "en"):
    synthetic.lines(f"tiny/vocab.{language}", ["<unk>", "<s>", "</s>", *synthetic.WORDS])
    synthetic.lines(f"tiny/text.{language}", [synthetic.sentence() for _ in range(32)])
