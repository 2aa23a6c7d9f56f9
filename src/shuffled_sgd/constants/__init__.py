"""The smoothness constants of a matrix, for one order, many orders and all orders."""
