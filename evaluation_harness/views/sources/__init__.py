"""The two sources of the facts that every surface shows: a live project, or a copy of one."""
