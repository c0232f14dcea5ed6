import type { Command } from '../../../index.ts';
import type { Embedded } from '../../wire.ts';

/** Where the page gets its run: from its server, or from the exported file that it is part of. */
export interface Connection {
  stream(): Promise<ReadableStream<Uint8Array>>;
  diff(range: string): Promise<string>;
  /** An exported file has neither. */
  server?: { isLive(): Promise<boolean>; act(command: Command): Promise<void> };
}

export function connect({ archive }: Embedded): Connection {
  if (archive) {
    return {
      stream: async () => unzip(archive.stream),
      diff: async (range) => archive.diffs[range] ?? '',
    };
  }

  return {
    stream: async () => (await request('commits')).body as ReadableStream<Uint8Array>,
    diff: async (range) => (await request(`diff/${range}`)).text(),
    server: {
      isLive: async () => (await (await request('owner')).json()).live,
      act: async (command) => {
        await request('act', { method: 'POST', body: JSON.stringify(command) });
      },
    },
  };
}

async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
    throw new Error('The server has stopped. Run `partitur ui` for a new page.');
  });

  if (!response.ok) throw new Error(await response.text());
  return response;
}

function unzip(base64: string): ReadableStream<Uint8Array> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length).map((_, position) => binary.charCodeAt(position));
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
}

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
