/** JSON whose numbers keep every digit. `JSON.stringify` writes what these functions read. */

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A number with more digits than JavaScript holds. It prints them all, and computes as the nearest it has. */
class LongNumber extends Number {
  readonly #digits: string;

  constructor(digits: string) {
    super(digits);
    this.#digits = digits;
  }

  override toString() {
    return this.#digits;
  }

  toJSON() {
    return JSON.rawJSON(this.#digits);
  }
}

const MAY_BE_LONG = /[\d.]{16}|\de[-+]?\d{3}/i;

const significant = (text: string) => text.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");

function numberFrom(text: string): number {
  const near = Number(text);
  const isHeld = /^-?\d+$/.test(text)
    ? Number.isSafeInteger(near)
    : significant(text) === significant(String(near));
  return isHeld ? near : (new LongNumber(text) as unknown as number);
}

/** An earlier browser would round them, and the next save would store that. */
function refuseLongNumbers(text: string) {
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi)) {
    if (!token.startsWith('"') && typeof numberFrom(token) !== "number") {
      throw new Error(`This browser would round ${token}. Use a newer one.`);
    }
  }
}

export function parseJson(text: string): unknown {
  if (!MAY_BE_LONG.test(text)) return JSON.parse(text);
  if (typeof JSON.rawJSON !== "function") refuseLongNumbers(text);
  return JSON.parse(text, (_name, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source ? numberFrom(context.source) : value,
  );
}

/** What a number field holds. It allows spellings that JSON does not, such as `.5` and `007`. */
export function typedNumber(text: string): number | undefined {
  return text ? numberFrom(text.replace(/^(-?)0*(?=\d)/, "$1").replace(/(?<!\d)\./, "0.")) : undefined;
}

/** As `typeof`, by which a long number would be an object. */
export const typeOf = (value: unknown) => (value instanceof LongNumber ? "number" : typeof value);
