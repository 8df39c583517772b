"""`oak check`: finding and fixing problems in the files under oak/."""
