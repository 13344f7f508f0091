import { EventSourceParserStream } from "eventsource-parser/stream";
import { parseReply } from "./json";
import { withLines } from "./lines";
import { ApiError } from "./problems";

interface ServerEvent<Data> {
  event?: string;
  id?: string;
  data: Data;
}

/** The server-sent events of a call made with `parseAs: "stream"`. Its `signal` ends them. */
export async function* readEvents<Data>(
  call: Promise<{ response: Response }>,
): AsyncGenerator<ServerEvent<Data>> {
  const { body } = (await call).response;
  if (!body) return;
  const reader = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  try {
    for (;;) {
      const { done, value } = await reader.read().catch((error: unknown) => {
        throw error instanceof TypeError ? ApiError.unreachable() : error;
      });
      if (done) return;
      if (value.data) yield { ...value, data: withLines(parseReply(value.data) as Data) };
    }
  } finally {
    reader.cancel().catch(() => undefined); // a stream that broke has been reported above
  }
}
