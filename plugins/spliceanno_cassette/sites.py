"""What the splice-site network makes of an exon's two sites."""

import numpy as np

from spliceanno import Batch, Column
from spliceanno_cassette.base import ExonFeature

SITES = ("acceptor", "donor")
_NETWORK = "splice-site-net"
_SUMMARY = 64


class SiteNetwork(ExonFeature):
    """The splice-site network's logit for each of the two sites, and its last layer."""

    name = "site_network"
    needs = (_NETWORK,)
    columns = tuple(
        column
        for site in SITES
        for column in (
            Column(f"{site}_logit", float, f"Log-odds that the {site} is a real site, in nats"),
            *(
                Column(f"{site}_unit_{unit}", float, "A unit of the network's last layer, 0 to 255")
                for unit in range(_SUMMARY)
            ),
        )
    )

    def transform(self, batch: Batch) -> np.ndarray:
        parts = [
            self.needed_scores(_NETWORK, batch.sites(site), name)
            for site in SITES
            for name in ("logit", "summary")
        ]
        # A site that cannot be scored counts as neither good nor bad.
        return np.nan_to_num(np.column_stack(parts), copy=False)
