def five(case):
    return "5" in case.output
