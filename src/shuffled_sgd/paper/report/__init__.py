"""Tables, figures and captions. They are made from the experiments' frames alone."""
