"""Posts status to GitHub and Gitea."""
