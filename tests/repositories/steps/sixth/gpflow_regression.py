import gpflow
import numpy as np
import synthetic

x = synthetic.random.rand(20, 1)
y = np.sin(6 * x) + synthetic.random.normal(0, 0.1, x.shape)

model = gpflow.models.GPR((x, y), kernel=gpflow.kernels.SquaredExponential())
result = gpflow.optimizers.Scipy().minimize(
    model.training_loss, model.trainable_variables, options={"maxiter": 5}
)
print(f"after {result.nit} iterations, loss: {float(result.fun):.4f}")
