"""Adding, accepting, bisecting and reducing cases, taking baselines, and finding work-arounds."""
