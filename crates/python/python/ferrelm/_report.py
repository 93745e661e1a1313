"""How a solve went."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ConvergenceReport:
    """How the search for an NCELM's fixed point went. An ELM has converged at once."""

    converged: bool
    #: "converged", "rounding" (as near as f64 allows), "cycling" or "out_of_iterations".
    stop: str
    iterations: int
    #: ``|T(B) - B| / |T(B)|`` at the weights that were kept, for the worst output.
    residual: float
    #: The penalty in the paper's units.
    lam: float
    #: The same penalty, free of scale.
    coupling: float
    #: The L1 norm of ``T(B) - B`` at each iteration.
    steps: tuple[float, ...] = field(repr=False)
    #: With ``diagnose=True``: the spectral radius, the paper's bounds and the contraction ratios.
    diagnosis: dict[str, Any] | None = field(repr=False)


def report_of(description: dict[str, Any]) -> ConvergenceReport:
    report = description["report"]
    return ConvergenceReport(
        converged=report["stop"] in ("converged", "rounding"),
        stop=report["stop"],
        iterations=len(report["steps"]),
        residual=report["residual"],
        lam=report["lambda"],
        coupling=report["coupling"],
        steps=tuple(step["l1"] for step in report["steps"]),
        diagnosis=description["diagnosis"],
    )


def complaint(report: ConvergenceReport) -> str:
    """Why a solve fell short, and the way out."""
    where = f"after {report.iterations} iterations, with residual {report.residual:.3g}"
    if report.stop == "cycling":
        return f"The iteration is cycling {where}. Use solver='accelerated' or a coupling below 1."
    return f"The iteration has not converged {where}. Raise max_iter or tol."
