"""Evaluates in zen-engine, in an environment of its own.

The first line of input has the graphs. Each further one names a graph and gives questions with their
answers, and is answered with the processor's seconds for one evaluation.
"""

import json
import sys
from time import process_time

import zen


def main() -> None:
    engine = zen.ZenEngine({"loader": {"type": "static", "content": json.loads(sys.stdin.readline())}})
    for line in sys.stdin:
        name, questions = json.loads(line)
        began = process_time()
        for inputs, right in questions:
            if (given := engine.evaluate(name, inputs)["result"]) != right:
                raise SystemExit(f"zen-engine gave {given} for {inputs}.")
        print((process_time() - began) / len(questions), flush=True)


if __name__ == "__main__":
    main()
