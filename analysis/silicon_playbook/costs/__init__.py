"""The cash flows of owning, renting, per-token services and porting."""
