"""FORTE: adaptive relevance scoring and exact keyframe selection."""
