//! Vertices and fitted tracks from the clusters of a silicon tracker.
