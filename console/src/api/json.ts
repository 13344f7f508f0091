/** JSON whose numbers stay as they are written. `JSON.stringify` writes what these functions read. */

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** Await it before anything is read. Browsers from before 2025 cannot see or write a number's text by themselves. */
export async function prepareJson(): Promise<void> {
  if (typeof JSON.rawJSON !== "function") await import("./jsonPolyfill");
}

/** A number that JavaScript would round, or strip of its point. It prints as written, and computes as the nearest. */
class WrittenNumber extends Number {
  readonly #text: string;

  constructor(text: string) {
    super(text);
    this.#text = text;
  }

  override toString() {
    return this.#text;
  }

  toJSON() {
    return JSON.rawJSON(this.#text);
  }

  /** By this, React can show it. */
  *[Symbol.iterator]() {
    yield this.#text;
  }
}

const MAY_CHANGE = /[\d.]{16}|\de[-+]?\d+(?![\w"-])|\d\.0+(?!\d)/i;

/** The API's fields that hold users' values. Elsewhere `1.0` is a measure of its own, such as a confidence. */
const USERS_VALUES =
  /(^|_)(inputs?|outputs?|values?|schema|state|config|default|details|data|metadata|style|set|old|new|fields|form|snapshot|base|ours|theirs)$/;

const significant = (text: string) => text.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");

const isWhole = (text: string) => /^-?\d+$/.test(text);

function isRounded(text: string): boolean {
  const near = Number(text);
  return isWhole(text) ? !Number.isSafeInteger(near) : significant(text) !== significant(String(near));
}

function numberFrom(text: string): number {
  const losesPoint = !isWhole(text) && isWhole(String(Number(text)));
  return losesPoint || isRounded(text) ? (new WrittenNumber(text) as unknown as number) : Number(text);
}

export function parseJson(text: string): unknown {
  if (!MAY_CHANGE.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_name, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source ? numberFrom(context.source) : value,
  );
}

function withPlainMeasures(value: unknown): unknown {
  if (value instanceof WrittenNumber) return isRounded(String(value)) ? value : Number(value);
  if (typeof value !== "object" || value === null) return value;
  const fields = value as Record<string, unknown>;
  for (const name of Object.keys(fields))
    if (!USERS_VALUES.test(name)) fields[name] = withPlainMeasures(fields[name]);
  return value;
}

/** As `parseJson`, for what the API sends. */
export const parseReply = (text: string) => withPlainMeasures(parseJson(text));

/** What a number field holds. It allows spellings that JSON does not, such as `.5` and `007`. */
export function typedNumber(text: string): number | undefined {
  const spelled = text.replace(/^(-?)0*(?=\d)/, "$1").replace(/(?<!\d)\./, "0.");
  return text ? numberFrom(spelled.replace(/\.(?!\d)/, "")) : undefined;
}

/** As `typeof`, by which such a number would be an object. */
export const typeOf = (value: unknown) => (value instanceof Number ? "number" : typeof value);

const EMPTY_MARK = "\0an empty number";

/** What a form holds where a number is needed and none is typed. No request can carry it. */
export const NO_NUMBER = Object.assign(new Number(NaN), {
  toString: () => "",
  toJSON: () => EMPTY_MARK,
}) as unknown as number;

export function printBody(body: unknown): string {
  const text = JSON.stringify(body);
  if (text.includes(JSON.stringify(EMPTY_MARK)))
    throw new Error("A number is missing. Type it, or remove its field.");
  return text;
}
