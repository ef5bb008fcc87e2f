"""What making the networks has in common. Only `training` packages need PyTorch."""
