"""The parts of the reference optimum: solvers that are not trusted, and the checks that are."""
