"""Adding, accepting, bisecting and reducing cases, and finding work-arounds."""
