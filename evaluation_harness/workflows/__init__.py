"""Operations that join several stages: run, race, score, import, and start a project."""
