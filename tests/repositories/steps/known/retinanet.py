import synthetic

paths = synthetic.images("tiny", 2, 96, 96)
synthetic.lines("tiny/boxes.csv", [f"{path.name},16,16,64,64,thing" for path in paths])
synthetic.lines("tiny/classes.csv", ["thing,0"])
