import synthetic

ratings = [f"{user}::{user + time}::5::{time}" for user in range(1, 21) for time in range(8)]
synthetic.lines("data/ml-1m/ratings.dat", ratings)
