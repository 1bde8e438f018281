"""Self-contained HTML pages. Python lays a page out; its script only zooms, labels and links it."""
