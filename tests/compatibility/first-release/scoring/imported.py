def five(case):
    return case.output == "5"
