"""Views for `evh diff`: changes in each arm's scores and settings, and in the goal's answer."""
