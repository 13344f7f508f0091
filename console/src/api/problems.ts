import { parseReply } from "./json";
import type { Schemas } from "./types";

type Problem = Schemas["Problem"];

/** A refusal by the server, or with status 0 a request that did not reach it. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(readonly problem: Problem) {
    // A program finds a field by its pointer, and a person by its name.
    super(
      problem.detail.replace(
        /^\/([a-z])([a-z]*): /,
        (_, first: string, rest: string) => `${first.toUpperCase()}${rest}: `,
      ),
    );
    this.status = problem.status;
    this.code = problem.code;
  }

  static unreachable(): ApiError {
    const detail = "Edgewise cannot be reached. Check that it is running, and your connection.";
    return new ApiError({ status: 0, code: "unreachable", title: "No connection", detail });
  }

  static async of(response: Response): Promise<ApiError> {
    if (response.headers.get("content-type")?.includes("problem+json")) {
      return new ApiError(parseReply(await response.text()) as Problem);
    }
    const { status, statusText: title } = response;
    return new ApiError({
      status,
      title,
      code: "unexpected_reply",
      detail: `The server replied ${status} ${title}.`,
    });
  }

  /** What is wrong with each field below `prefix`, by JSON pointer from there. */
  fieldErrors(prefix = ""): Record<string, string> {
    const below = (this.problem.errors ?? []).flatMap(({ pointer, detail }) =>
      pointer != null && `${pointer}/`.startsWith(`${prefix}/`)
        ? [[pointer.slice(prefix.length), detail]]
        : [],
    );
    return Object.fromEntries(below);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
