"""Hand-written spiders for the replayed shop, which `speed_lookup` compares with ours."""
