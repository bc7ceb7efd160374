import synthetic

FACES = 80
EMOTIONS = 7


def row(number):
    face = " ".join(map(str, synthetic.pixels(48, 48, 1).ravel()))
    return f"{number % EMOTIONS},{face},Training"


synthetic.lines("datasets/fer2013/fer2013.csv", ["emotion,pixels,Usage", *map(row, range(FACES))])
