"""The smoothness constants of a matrix, for one order, many orders and all orders.

Let B be the n rows of A, each times the root of its weight L_i, and Γ = BBᵀ their Gram matrix. An
order puts the rows at positions p, and cuts these into batches of b rows, numbered β_p = 1, 2, ….
With Γ indexed by position, and M_pq = min(β_p, β_q)·Γ_pq:

    L̂ = (b/n²) · the largest eigenvalue of M
    L̃ = (1/b) · the largest eigenvalue among the batches' diagonal blocks of Γ
    L△ = (1/n) · the norm of U, which is Γ where β_p ≤ β_q and 0 elsewhere (not in the paper)

M is never formed. To compute L̂, `smoothness` runs Lanczos's method (`eigen`) on products with M
(`scaled`). These come from two passes over the rows or, where that is cheaper, from a stored Γ
(`gram`). When there are many orders, `warm_start` cuts the products for each to a few.

The public functions are in `one_order`, `sampling`, `search` and `certificate`. The last bounds the
constants for every order, with the help of `rank_one` and `frobenius`. docs/constants.md has the
proofs.
"""
