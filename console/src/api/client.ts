import createClient from "openapi-fetch";
import { parseReply, prepareJson, printBody } from "./json";
import { LineRequest, withLines } from "./lines";
import { ApiError } from "./problems";
import { IDENTITY_KEY, queryClient } from "./cache";
import type { paths } from "./schema";
import type { Schemas } from "./types";

/** The library calls `json()` only on a reply that states its length. */
async function withAllDigits(response: Response): Promise<Response> {
  if (!response.headers.get("Content-Type")?.includes("json")) return response;
  const body = await response.blob();
  const whole = new Response(body.size ? body : null, response);
  whole.headers.set("Content-Length", String(body.size));
  whole.json = async () => withLines(parseReply(await body.text()));
  return whole;
}

/** The idempotency keys of requests that may have arrived though no reply did. Trying again does nothing twice. */
const unanswered = new Map<string, string>();

async function fetchOnce(request: Request): Promise<Response> {
  const isUpload =
    !request.headers.get("Content-Type")?.includes("json") && request.headers.has("Content-Type");
  if (request.method !== "POST" || isUpload || request.headers.has("Idempotency-Key")) return fetch(request);
  const body = await request.arrayBuffer();
  const print = request.url + new TextDecoder().decode(body);
  const key = unanswered.get(print) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(print, key);
  request.headers.set("Idempotency-Key", key);
  try {
    const response = await fetch(request, { body });
    if (response.status < 500) unanswered.delete(print);
    return response;
  } finally {
    if (request.signal.aborted) unanswered.delete(print);
  }
}

async function send(request: Request): Promise<Response> {
  await prepareJson();
  const token = queryClient.getQueryData<Schemas["Identity"] | null>(IDENTITY_KEY)?.csrf_token;
  if (token && request.method !== "GET") request.headers.set("X-CSRF-Token", token);
  // An open tab follows every version. That must not vouch for a stale file that its user saves elsewhere.
  if (request.method === "GET") request.headers.set("Edgewise-Unseen", "true");
  const response = await fetchOnce(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : ApiError.unreachable();
  });
  if (response.ok) return withAllDigits(response);
  const error = await ApiError.of(response);
  if (token && ["unauthenticated", "csrf_token_required"].includes(error.code)) {
    // The login ran out, or another tab replaced it.
    void queryClient.invalidateQueries({ queryKey: IDENTITY_KEY }, { cancelRefetch: false });
  }
  throw error;
}

/** The public API. A refusal is thrown as an `ApiError`. */
export const api = createClient<paths>({ fetch: send, Request: LineRequest, bodySerializer: printBody });

/** The body of a reply: `await data(api.GET("/me"))`. */
export async function data<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** Every item of a paged list. */
export async function allPages<Item>(
  page: (cursor?: string) => Promise<{ data?: { items: Item[]; next_cursor?: string | null } }>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const reply = await data(page(cursor));
    items.push(...reply.items);
    cursor = reply.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

/** The options that send a file as the request's body. */
export function asFile(file: Blob) {
  return {
    body: "", // the contract describes bytes as a string
    bodySerializer: () => file,
    headers: { "Content-Type": file.type || "application/octet-stream" },
  };
}
