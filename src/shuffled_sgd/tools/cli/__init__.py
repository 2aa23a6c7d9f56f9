"""The command `shuffled-sgd`. Heavy imports wait inside the commands, so --help is quick."""
