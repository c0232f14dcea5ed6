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
