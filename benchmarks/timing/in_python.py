"""Time one command's function on a cohort in memory. Arguments: its name, options, inputs."""

import json
import sys
import time

import cohortwise as cw

if __name__ == "__main__":
    name, given, *models, expression = sys.argv[1:]
    options, function = json.loads(given), getattr(cw, name)
    arguments = [*map(cw.load, models), cw.read(expression, options.pop("samples", None))]
    start = time.perf_counter()
    function(*arguments, **options)
    print(json.dumps({"work": time.perf_counter() - start}))
