"""Videos, animations, folders of frames and live sources, as a player shows them."""
