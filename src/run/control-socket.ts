import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createConnection, createServer, type Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as z from 'zod';
import {
  ERROR_CODES,
  type ErrorCode,
  messageOf,
  UsageError,
} from '../../machines/shared/errors.ts';
import { hasCode, makePrivateDirectory, PRIVATE_FILE } from '../store/disk.ts';

const SOCKET_NAME = 'control.sock';
const MAX_REQUEST_BYTES = 4 * 1024 * 1024;
/** macOS has room for 104 bytes and Linux for 108. Node cuts a longer address short in silence. */
const MAX_ADDRESS_BYTES = 100;
/** Bounded, because a request such as `stop` may itself be waiting for the socket to close. */
const CLOSE_WAIT_MS = 1000;

const responseSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('reply'), reply: z.unknown().optional() }),
  z.object({
    kind: z.literal('error'),
    code: z.enum(ERROR_CODES).optional().catch('REFUSED'),
    message: z.string(),
  }),
  /** The owner was leaving, and did not look at the request. */
  z.object({ kind: z.literal('closed') }),
]);

type Response = z.infer<typeof responseSchema>;
export type Handler = (request: unknown) => Promise<unknown>;

/** The request may or may not have taken effect, so it is not safe to repeat unseen. */
export class OwnerLostError extends Error {
  override name = 'OwnerLostError';
  readonly code: ErrorCode = 'OWNER_LOST';

  constructor() {
    super(
      "The run's process ended before it replied. See `partitur log` for whether the request took effect.",
    );
  }
}

/**
 * Answers requests to a run, one line of JSON each way on each connection. Call it with the run's
 * lock held, and close it before giving the lock up: any socket found here is taken to be stale.
 */
export async function serveControl(
  directory: string,
  handle: Handler,
): Promise<{ close(): Promise<void> }> {
  const path = join(directory, SOCKET_NAME);
  const unheard = new Set<Socket>();
  const answering = new Set<Promise<void>>();

  const server = createServer(async (socket) => {
    socket.unref();
    unheard.add(socket);
    const line = await readLine(socket, MAX_REQUEST_BYTES);
    if (!unheard.delete(socket)) return;
    if (line === undefined) return void socket.destroy();

    const answer = respond(line, handle).then((response) => send(socket, response));
    answering.add(answer);
    await answer;
    answering.delete(answer);
  });

  makePrivateDirectory(directory);
  rmSync(path, { force: true });
  await withAddress(directory, (address) => once(server.listen(address), 'listening'));
  chmodSync(path, PRIVATE_FILE);

  async function close(): Promise<void> {
    if (!server.listening) return;

    rmSync(path, { force: true });
    server.close();
    const notices = [...unheard].map((socket) => send(socket, encode({ kind: 'closed' })));
    unheard.clear();

    const waited = new AbortController();
    await Promise.race([
      Promise.all([...notices, ...answering]),
      setTimeout(CLOSE_WAIT_MS, undefined, { signal: waited.signal }),
    ]);
    waited.abort();
  }

  return { close };
}

/**
 * Asks the process that owns a run. Undefined means that nobody took the request.
 * Throws an `OwnerLostError` when somebody may have, and never replied.
 */
export async function askOwner(
  directory: string,
  request: unknown,
): Promise<{ reply: unknown } | undefined> {
  const text = `${JSON.stringify(request)}\n`;
  if (Buffer.byteLength(text) > MAX_REQUEST_BYTES) {
    throw new UsageError(
      `The request is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB. Send a shorter text.`,
    );
  }

  const socket = await connect(directory);
  if (!socket) return undefined;

  socket.write(text);
  const line = await readLine(socket, Number.POSITIVE_INFINITY);
  socket.destroy();
  if (line === undefined) throw new OwnerLostError();

  return replyIn(line);
}

/** What a line from `respond` means to the one who asked. */
export function replyIn(line: string): { reply: unknown } | undefined {
  const response = responseSchema.parse(JSON.parse(line));
  if (response.kind === 'closed') return undefined;
  if (response.kind === 'reply') return { reply: response.reply };
  const { code, message } = response;
  throw code ? new UsageError(message, { code }) : new Error(message);
}

async function connect(directory: string): Promise<Socket | undefined> {
  try {
    return await withAddress(directory, async (address) => {
      const socket = createConnection(address);
      await once(socket, 'connect');
      return socket;
    });
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET')) return undefined;
    throw error;
  }
}

/** Reaches a socket with a long path through a short link, which lasts only as long as `use`. */
async function withAddress<T>(directory: string, use: (address: string) => Promise<T>): Promise<T> {
  const path = resolve(directory, SOCKET_NAME);
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return use(path);

  // TMPDIR may be too long itself.
  const scratch = mkdtempSync('/tmp/partitur-');
  try {
    symlinkSync(resolve(directory), join(scratch, 'run'));
    return await use(join(scratch, 'run', SOCKET_NAME));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** The line that answers a request's line. */
export async function respond(line: string, handle: Handler): Promise<string> {
  try {
    return encode({ kind: 'reply', reply: await handle(JSON.parse(line)) });
  } catch (error) {
    return encode({
      kind: 'error',
      code: error instanceof UsageError ? error.code : undefined,
      message: messageOf(error),
    });
  }
}

function encode(response: Response): string {
  return `${JSON.stringify(response)}\n`;
}

/** Resolves once the text is with the kernel, or the peer has gone. */
function send(socket: Socket, text: string): Promise<void> {
  return new Promise((done) => socket.write(text, () => done(void socket.destroy())));
}

/** The first line, or undefined if the connection ends or passes `limit` bytes before it does. */
function readLine(socket: Socket, limit: number): Promise<string | undefined> {
  return new Promise((done) => {
    const chunks: Buffer[] = [];

    socket.on('error', () => done(undefined));
    socket.on('close', () => done(undefined));
    socket.on('data', (chunk) => {
      if (socket.bytesRead > limit) return done(undefined);

      chunks.push(chunk);
      if (chunk.includes('\n')) done(Buffer.concat(chunks).toString());
    });
  });
}
