"""Making `branchpoint-net`. Only this package needs PyTorch."""
