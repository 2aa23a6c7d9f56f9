"""From a user's own data to a step size."""
