import pandas as pd
import synthetic

SENSORS = 4
STEPS = 100
WIDTH = 64

times = pd.date_range("2012-03-01", periods=STEPS, freq="5min")
speeds = pd.DataFrame(synthetic.random.uniform(20, 70, (STEPS, SENSORS)), index=times)
speeds.to_hdf("METR/data/tiny.h5", key="df")

rows = [[SENSORS, WIDTH], *([sensor, *synthetic.random.rand(WIDTH)] for sensor in range(SENSORS))]
synthetic.lines("METR/data/tiny.txt", (" ".join(map(str, row)) for row in rows))
