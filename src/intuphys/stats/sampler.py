"""NUTS sampling that returns only what has converged."""

import arviz as az
import pandas as pd
import pymc as pm

from intuphys.errors import RunError

MAX_R_HAT = 1.05
MIN_EFFECTIVE_SIZE = 100.0
MAX_DIVERGENT_SHARE = 0.01


def check_convergence(trace: az.InferenceData, name: str, variables: list[str] | None = None) -> pd.Series:
    """The worst `r_hat` and `ess` (bulk or tail) and the `divergences`; `RunError` if any is too bad."""
    summary = az.summary(trace, var_names=variables, kind="diagnostics", round_to="none")
    r_hat = summary["r_hat"].max(skipna=False)
    size = summary[["ess_bulk", "ess_tail"]].min(axis=None, skipna=False)
    divergent = trace["sample_stats"]["diverging"].to_numpy()
    if not (r_hat <= MAX_R_HAT and size >= MIN_EFFECTIVE_SIZE and divergent.mean() <= MAX_DIVERGENT_SHARE):
        raise RunError(
            f"{name} did not converge: R-hat {r_hat:.3f} (at most {MAX_R_HAT}), effective sample size "
            f"{size:.0f} (at least {MIN_EFFECTIVE_SIZE:.0f}), {divergent.mean():.1%} divergent draws "
            f"(at most {MAX_DIVERGENT_SHARE:.0%}). More draws may help."
        )
    return pd.Series({"r_hat": r_hat, "ess": size, "divergences": divergent.sum()})


def sample_posterior(
    model: pm.Model, name: str, *, draws: int, seed: int, chains: int = 4, target_accept: float = 0.8
) -> tuple[az.InferenceData, pd.Series]:
    """`draws` draws a chain after as many tuning steps, on one core, and their diagnostics."""
    trace = pm.sample(
        draws=draws,
        tune=draws,
        chains=chains,
        cores=1,
        model=model,
        random_seed=seed,
        target_accept=target_accept,
        nuts_sampler="nutpie",
        progressbar=False,
        compute_convergence_checks=False,
    )
    return trace, check_convergence(trace, name, [variable.name for variable in model.free_RVs])
