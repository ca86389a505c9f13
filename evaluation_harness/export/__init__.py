"""Write public copies of a project (`evh copy-data`), and check a built site (`evh verify`)."""
