"""The labels of `train` and `evaluate`, in whichever form they come."""
