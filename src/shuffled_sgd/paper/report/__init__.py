"""Tables and figures, drawn from tidy frames alone."""
