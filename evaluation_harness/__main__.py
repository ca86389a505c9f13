from evaluation_harness.cli.main import main

main(prog_name="evh")
