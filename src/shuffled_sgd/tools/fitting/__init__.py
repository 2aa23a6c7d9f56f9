"""The parts of `tools.fit`: the default ridge, its penalty, and the splitting of heavy rows."""
