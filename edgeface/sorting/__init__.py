"""From a heap of photos to groups of faces, one for each person, that can become a gallery."""
