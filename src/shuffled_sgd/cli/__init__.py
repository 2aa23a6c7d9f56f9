"""The shuffled-sgd command."""
