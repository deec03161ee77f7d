"""Azure DevOps Boards and Repos."""
