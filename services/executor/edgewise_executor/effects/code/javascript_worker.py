"""Reads a job from each line of standard input, and runs it in an engine of its own."""

import json
import re
import sys
from typing import Any

import _quickjs  # the package around it starts a thread, which a worker has no use for

from edgewise_platform.confinement import confine

_OWN_BYTES = 300_000_000
_PRELUDE = """
((mostPrinted, mostReturned, mark) => {
  const { parse, stringify, rawJSON } = JSON;
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() { return rawJSON(String(this)); }, writable: true, configurable: true,
  });
  // The engine has no locales and no time zones, and would ignore them without a word.
  const refuseLocales = (type, name, from = 0, plain = type.prototype[name]) =>
    Object.defineProperty(type.prototype, name, { writable: true, configurable: true, value(...given) {
      if (given.slice(from).every((each) => each === undefined)) return plain.apply(this, given);
      const why = `${name} takes no locale, timeZone or other option here; use a formula or Python`;
      const error = new RangeError(why);
      error.stack = error.stack.replace(/.*\\n/, "");  // the line to report is the caller's
      throw error;
    } });
  for (const type of [Date, Array, Object.getPrototypeOf(Int8Array)]) refuseLocales(type, "toLocaleString");
  // With no locale, Node and browsers group digits and sort as a dictionary does. So must the same code here.
  for (const type of [Number, BigInt]) refuseLocales(type, "toLocaleString", 0, function () {
    const digits = type === Number ? String(Number(this.toFixed(3))) : String(this);
    return digits.replace(/\\d+/, (whole) => whole.replace(/\\B(?=(\\d{3})+$)/g, ","));
  });
  for (const part of ["Date", "Time"]) refuseLocales(Date, `toLocale${part}String`);
  for (const part of ["Upper", "Lower"]) refuseLocales(String, `toLocale${part}Case`);
  const signs = "\\t\\n\\r _-,;:!?.'\\"()[]{}@*/\\\\&#%`^+<=>|~$";
  const bases = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", й: "и\\uffff" };
  const ranked = (sign) => String.fromCharCode(signs.indexOf(sign) + 1);
  const levels = [
    (text) => text.toLowerCase().replace(/[ßæœøłđй]/g, (letter) => bases[letter]).normalize("NFD")
      .replace(/[\\u0300-\\u036f]/g, "").replace(/[^0-9a-z\\x7f-\\uffff]/g, ranked),
    (text) => text.toLowerCase().normalize("NFD").replace(/[\\u0300-\\u036f]/g, "\\uffff$&"),
    (text) => text.normalize().replace(/./gs, (each) => (each === each.toLowerCase() ? "0" : "1")),
  ];
  refuseLocales(String, "localeCompare", 1, function (other) {
    for (const level of levels) {
      const [mine, theirs] = [level(String(this)), level(String(other))];
      if (mine !== theirs) return mine < theirs ? -1 : 1;
    }
    return 0;
  });
  const longDecimal = (digits) => Object.freeze(Object.create({
    toString: () => digits,
    toJSON: () => rawJSON(digits),
    valueOf() {
      throw new TypeError(`${digits} has too many digits for JavaScript; round it before this node`);
    },
  }));
  const revive = (_key, value) => {
    if (typeof value !== "string" || !value.startsWith(mark)) return value;
    const digits = value.slice(mark.length);
    return /^-?\\d+$/.test(digits) ? BigInt(digits) : longDecimal(digits);
  };
  const show = (value) => {
    try {
      return typeof value === "object" && !(value instanceof Error) ? stringify(value) : String(value);
    } catch {
      return "[object]";
    }
  };
  const report = { printed: "", problem: "exception", detail: "main waits for a promise that never settles" };
  const log = (...values) => {
    if (report.printed.length < mostPrinted) {
      report.printed = (report.printed + values.map(show).join(" ") + "\\n").slice(0, mostPrinted);
    }
  };
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  const finite = (_key, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`it holds ${value}`);
    if (value instanceof Map || value instanceof Set) throw new TypeError("it holds a Map or a Set");
    return value;
  };
  const run = async (source, inputs) => {
    let problem = "exception";
    const throwsNull = /\\b(throw|reject)[\\s(]+null\\b/.test(source);
    try {
      const main = (0, eval)(`${source}\\n;main`);
      const returned = await main(parse(inputs, mark ? revive : undefined));
      problem = "not_json";
      report.returned = (stringify(returned, finite) ?? "null").slice(0, mostReturned + 1);
      report.problem = null;
    } catch (error) {
      // With no memory left for an error, the engine throws null. Only the source tells the two apart.
      const isMemory = (error === null && !throwsNull) || /^InternalError: out of memory/.test(show(error));
      report.problem = isMemory ? "memory" : problem;
      report.detail = show(error).slice(0, 1000);
      report.stack = problem === "exception" ? String(error?.stack).slice(0, 1000) : "";
    }
  };
  return (source, inputs) => (source === undefined ? stringify(report) : void run(source, inputs));
})
"""


def _run(job: dict[str, Any]) -> dict[str, Any]:
    context = _quickjs.Context()
    context.set_time_limit(job["seconds"] + 1)  # in case the executor, which keeps the time, is killed
    step = context.eval(_PRELUDE)(
        job["kept_printed"], job["output_bytes"], job["mark"] if job["digits"] else ""
    )
    context.set_memory_limit(job["memory_bytes"])
    try:
        step(job["source"], json.dumps(job["inputs"]))
        while context.execute_pending_job():
            pass
        report: dict[str, Any] = json.loads(step())
    except (_quickjs.JSException, MemoryError) as error:
        return {"problem": "timeout" if "interrupted" in str(error) else "memory"}
    if line := re.search(r"<input>:(\d+)", report.pop("stack", "")):
        report["detail"] += f" (line {line[1]})"
    return report


def _send(message: bytes) -> None:
    sys.stdout.buffer.write(b"%d\n%b" % (len(message), message))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    confine(memory_bytes=int(sys.argv[1]) + _OWN_BYTES)
    _send(b"")
    for request in sys.stdin.buffer:
        _send(json.dumps(_run(json.loads(request)), ensure_ascii=False).encode(errors="replace"))
