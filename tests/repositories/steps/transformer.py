"""A parallel corpus, laid out as IWSLT 2016 is."""

import synthetic

for language in ("de", "en"):
    sentences = [synthetic.sentence(3) for _ in range(32)]
    synthetic.lines(f"iwslt2016/de-en/train.tags.de-en.{language}", sentences)
    for year in (2013, 2014):
        segments = (f'<seg id="{n}"> {text} </seg>' for n, text in enumerate(sentences[:4]))
        synthetic.lines(f"iwslt2016/de-en/IWSLT16.TED.tst{year}.de-en.{language}.xml", segments)
