"""The settings that every run of CP-SAT shares."""

from ortools.sat.python.cp_model import CpSolver


def new_solver(seconds: float, seed: int, workers: int = 1) -> CpSolver:
    solver = CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.random_seed = seed % 2**31
    solver.parameters.num_workers = workers
    solver.parameters.catch_sigint_signal = False  # Ctrl-C is for the command to heed
    return solver
