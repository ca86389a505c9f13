def length(case):
    return len(case.output)
