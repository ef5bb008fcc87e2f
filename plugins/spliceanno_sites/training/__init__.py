"""Making `splice-site-net`."""
