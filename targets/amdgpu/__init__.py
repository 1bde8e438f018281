"""The CDNA chips: gfx90a, gfx942 and gfx950."""
