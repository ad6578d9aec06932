"""Times the eight schools here and under NumPyro's NUTS, and gives both errors against dense quadrature."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, TypeAlias

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpy.typing import NDArray
from numpyro.infer import MCMC, NUTS
from scipy.optimize import brentq
from scipy.stats import norm

Floats: TypeAlias = NDArray[np.float64]

# Rubin 1981, Journal of Educational Statistics 6:377.
EST = np.array([28.39, 7.94, -2.75, 6.82, -0.64, 0.63, 18.01, 12.16])
SE = np.array([14.9, 10.2, 16.3, 11.0, 9.4, 11.4, 10.4, 17.6])
MU_SD, TAU_SCALE = 50.0, 25.0
LEVELS = (0.5, 0.025, 0.975)
RUNS = 5


def exact() -> Floats:
    """Each school's and then μ's mean, SD, median and interval ends, by the midpoint rule over τ's prior quantiles."""
    tau = TAU_SCALE * np.tan(np.pi / 2 * (np.arange(200_000) + 0.5) / 200_000)[:, None]
    precision = 1 / (SE**2 + tau**2)
    mu_variance = 1 / (precision.sum(1, keepdims=True) + MU_SD**-2)
    mu = mu_variance * (precision * EST).sum(1, keepdims=True)
    misfit = (precision * EST**2).sum(1) - (mu**2 / mu_variance)[:, 0]
    weight = np.exp(0.5 * (np.log(precision).sum(1) + np.log(mu_variance)[:, 0] - misfit))
    weight /= weight.sum()
    pull = SE**2 * precision
    means = np.hstack([pull * mu + (1 - pull) * EST, mu])
    sds = np.sqrt(np.hstack([pull * tau**2 + pull**2 * mu_variance, mu_variance]))

    def summary(mean: Floats, sd: Floats) -> list[float]:
        def excess(x: float, level: float) -> float:
            return float(weight @ norm.cdf(x, mean, sd) - level)

        centre = weight @ mean
        quantiles = [brentq(excess, -200, 200, args=(level,)) for level in LEVELS]
        return [centre, np.sqrt(weight @ (sd**2 + (mean - centre) ** 2)), *quantiles]

    return np.array([summary(mean, sd) for mean, sd in zip(means.T, sds.T, strict=True)])


def model() -> None:
    """Non-centred, as NUTS needs for this posterior."""
    mu = numpyro.sample("mu", dist.Normal(0, MU_SD))
    tau = numpyro.sample("tau", dist.HalfCauchy(TAU_SCALE))
    with numpyro.plate("schools", len(EST)):
        theta = numpyro.deterministic("theta", mu + tau * numpyro.sample("z", dist.Normal()))
        numpyro.sample("est", dist.Normal(theta, SE), obs=EST)


def sampled() -> list[tuple[float, Floats]]:
    """The seconds and summaries of each run of 4 chains, with 1,000 draws after 1,000 of warm-up."""

    # MCMC.run compiles again on every call, unless it is itself compiled.
    def chain(key: Any) -> Any:
        mcmc = MCMC(NUTS(model), num_warmup=1000, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()

    compiled = jax.jit(chain).lower(jax.random.PRNGKey(0)).compile()

    def run(seed: int) -> tuple[float, Floats]:
        keys = list(jax.random.split(jax.random.PRNGKey(seed), 4))
        start = time.perf_counter()
        chains = [jax.block_until_ready(compiled(key)) for key in keys]
        draws = np.vstack([np.column_stack([chain["theta"], chain["mu"]]) for chain in chains])
        summaries = np.column_stack([draws.mean(0), draws.std(0), *np.quantile(draws, LEVELS, axis=0)])
        return time.perf_counter() - start, summaries

    return [run(seed) for seed in range(RUNS + 1)][1:]


def ours() -> tuple[float, Floats]:
    command = ["cargo", "bench", "--quiet", "--locked", "--bench", "schools"]
    result = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
    return result["seconds"], np.array(result["summaries"])


def main() -> None:
    truth, (seconds, summaries), runs = exact(), ours(), sampled()
    their_seconds = statistics.median(run[0] for run in runs)
    their_error = statistics.median(np.abs(run[1] - truth).max() for run in runs)
    print(f"Borrowing Lab: {1e3 * seconds:.3f} ms, largest error {np.abs(summaries - truth).max():.1e} points")
    print(f"NumPyro {numpyro.__version__}: {1e3 * their_seconds:.0f} ms, largest error {their_error:.1e} points")
    print(f"{their_seconds / seconds:.0f} times faster")


if __name__ == "__main__":
    main()
