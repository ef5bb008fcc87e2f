"""Writers: tracks, the hub, the report and pictures."""
