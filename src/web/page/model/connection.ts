import type { FileChange } from '../../../views/index.ts';
import type { Diffs, Embedded } from '../../wire.ts';
import { Server } from './server.ts';

/** Where the page gets its run: from its server, or from the exported file that it is part of. */
export interface Connection {
  stream(): Promise<ReadableStream<Uint8Array>>;
  diff(range: string): Promise<FileChange[]>;
  /** An exported file has none. */
  server?: Server;
}

/** `goesOnAfter` gives the last record that was read, unless no more can come. */
export function connect({ archive }: Embedded, goesOnAfter: () => number | undefined): Connection {
  if (!archive) {
    const server = new Server();
    return {
      server,
      stream: () => server.stream(goesOnAfter),
      diff: (range) => server.diff(range),
    };
  }

  let diffs: Promise<Diffs> | undefined;
  return {
    stream: async () => unzip(archive.stream),
    async diff(range) {
      diffs ??= new Response(unzip(archive.diffs)).json();
      const files = (await diffs)[range] ?? [];
      if (typeof files === 'string') throw new Error(files);
      return files;
    },
  };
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
