const NEWLINE = 0x0a;

/** The whole lines of a stream, as many at a time as have come. */
export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array[]> {
  const reader = stream.getReader();
  let unfinished: Uint8Array[] = [];

  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const bytes = chunk.value;
    const lines: Uint8Array[] = [];

    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      lines.push(join([...unfinished, bytes.subarray(start, end)]));
      unfinished = [];
      start = end + 1;
    }

    if (start < bytes.length) unfinished.push(bytes.subarray(start));
    yield lines;
  }
}

function join(parts: Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0] as Uint8Array;

  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** A body until it ends or breaks, without the line that it breaks in. */
export async function* upToLastNewline(
  body: Response['body'] | undefined,
): AsyncGenerator<Uint8Array> {
  const reader = body?.getReader();
  let unfinished: Uint8Array[] = [];

  for (;;) {
    const bytes = (await reader?.read().catch(() => undefined))?.value;
    if (!bytes) return;

    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield* [...unfinished, bytes.subarray(0, end)];
      unfinished = [];
    }
    unfinished.push(bytes.subarray(end));
  }
}
