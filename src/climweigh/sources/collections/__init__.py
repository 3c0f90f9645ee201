"""Published collections: pinned files, and a reader for each layout."""
