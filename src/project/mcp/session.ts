import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  type CallToolResult,
  Client,
  type ContentBlock,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { clip } from '../../../machines/shared/text.ts';
import { proxiedFetch } from '../../http/proxied-fetch.ts';
import { outputOfImage } from '../images.ts';
import { type ServerProcess, startServerProcess } from './server-process.ts';
import type { HttpServer, McpServer } from './servers.ts';

const MAX_IMAGES = 5;
const MAX_TOOLS = 500;
const MAX_OUTPUT_CHARACTERS = 30_000;
const CALL_TIMEOUT_MS = 600_000;
const FAREWELL_MS = 1000;

const objectSchema = z.record(z.string(), z.unknown());

/** Looser than the SDK's own, which refuses a whole server for one schema with no `type`. */
const pageSchema = z.object({
  tools: z.array(
    z.object({ name: z.string(), description: z.string().nullish(), inputSchema: objectSchema }),
  ),
  nextCursor: z.string().nullish(),
});

export type ListedTool = z.output<typeof pageSchema>['tools'][number];

interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The connection to one server. Close it whether or not it opened. */
export class McpSession {
  #client = newClient();
  #process: ServerProcess | undefined;
  #remote: HttpServer | undefined;
  #isClosed = false;

  /** Connects to a server whose variables are expanded, and lists its tools. */
  async open(server: McpServer, place: Place): Promise<ListedTool[]> {
    // The older handshake goes first, since some servers exit when anything else does.
    await this.#connect(server, place).catch(async (error) => {
      if (!(error instanceof ProtocolError || error instanceof SdkHttpError)) throw error;

      await this.#process?.stop();
      if (this.#isClosed) throw error;

      this.#client = newClient('auto');
      await this.#connect(server, place);
    });

    return this.#client.getServerCapabilities()?.tools ? this.#listTools() : [];
  }

  /** How the server says that its tools are to be used. */
  instructions(): string {
    return this.#client.getInstructions()?.trim() ?? '';
  }

  /** Failures are results, not rejections. */
  async call(
    { name, inputSchema }: ListedTool,
    input: unknown,
    signal: AbortSignal,
  ): Promise<ToolOutput> {
    // The SDK never removes its listener, and would cancel finished calls on a later abort.
    const thisCall = new AbortController();
    const abort = () => thisCall.abort(signal.reason);
    signal.addEventListener('abort', abort);

    try {
      signal.throwIfAborted();
      const params = { name, arguments: objectSchema.parse(input) };
      // The SDK reads from it which arguments the server wants as headers too.
      const toolDefinition = { name, inputSchema: { ...inputSchema, type: 'object' as const } };
      const options = { signal: thisCall.signal, timeout: CALL_TIMEOUT_MS, toolDefinition };
      const result = await this.#inSession((client) => client.callTool(params, options));
      return await outputOfResult(result);
    } catch (error) {
      return outputOf(`The call failed, and may have had an effect: ${messageOf(error)}`, true);
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  /** For the user only: a server's log may hold its secrets. */
  stderr(): string {
    return this.#process?.stderr() ?? '';
  }

  async close(): Promise<void> {
    this.#isClosed = true;

    const { transport } = this.#client;
    if (transport instanceof StreamableHTTPClientTransport) {
      const ending = transport.terminateSession().catch(() => {});
      await Promise.race([ending, setTimeout(FAREWELL_MS, undefined, { ref: false })]);
    }

    await this.#client.close();
    await this.#process?.stop();
  }

  #connect(server: McpServer, place: Place): Promise<void> {
    if (server.type === 'stdio') {
      this.#process = startServerProcess(server, place);
      return this.#client.connect(this.#process.transport);
    }

    this.#remote = server;
    return this.#client.connect(transportTo(server));
  }

  /** A server that has dropped a session answers 404 and does nothing. The SDK starts no new one. */
  async #inSession<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
    const client = this.#client;

    try {
      return await request(client);
    } catch (error) {
      const isExpired =
        error instanceof SdkHttpError && error.status === 404 && client.transport?.sessionId;
      if (!isExpired || !this.#remote) throw error;

      const fresh = newClient();
      await fresh.connect(transportTo(this.#remote));

      // Another call may have renewed it meanwhile.
      const spare = this.#client === client ? client : fresh;
      if (spare === client) this.#client = fresh;
      await spare.close();
      return request(this.#client);
    }
  }

  async #listTools(): Promise<ListedTool[]> {
    const tools = new Map<string, ListedTool>();
    let cursor: string | undefined;

    do {
      const page = await this.#client.request(
        { method: 'tools/list', params: { cursor } },
        pageSchema,
      );
      for (const tool of page.tools) tools.set(tool.name, tool);
      if (tools.size > MAX_TOOLS) throw new Error(`it has more than ${MAX_TOOLS} tools`);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);

    return [...tools.values()];
  }
}

function newClient(mode: 'legacy' | 'auto' = 'legacy'): Client {
  // The SDK would log to the console, where the run's own output is.
  return new Client(
    { name: 'partitur', version: '1' },
    { versionNegotiation: { mode }, logger: {} },
  );
}

function transportTo({ url, headers }: HttpServer): StreamableHTTPClientTransport {
  const options = { requestInit: { headers }, fetch: proxiedFetch };
  return new StreamableHTTPClientTransport(new URL(url), options);
}

function outputOf(text: string, isError: boolean): ToolOutput {
  return { text: clip(text, MAX_OUTPUT_CHARACTERS).toWellFormed(), isError };
}

async function outputOfResult({
  content = [],
  structuredContent,
  isError = false,
}: CallToolResult) {
  const blocks = await Promise.all(content.map(outputOfBlock));
  const images = blocks.flatMap((block) => block.images ?? []);
  const texts = blocks.map(({ text }) => text).filter((text) => text.trim());
  if (structuredContent !== undefined && !texts.some((text) => isCopy(text, structuredContent))) {
    texts.push(JSON.stringify(structuredContent));
  }
  if (images.length > MAX_IMAGES) texts.push(`[Only the first ${MAX_IMAGES} images are shown]`);

  return {
    ...outputOf(texts.join('\n') || '(no output)', isError),
    ...(images.length > 0 && { images: images.slice(0, MAX_IMAGES) }),
  };
}

/** Servers are told to repeat their data as text. Some wrap a plain value as `{ result }`. */
function isCopy(text: string, data: unknown): boolean {
  const forms: unknown[] = [text];
  try {
    forms.push(JSON.parse(text));
  } catch {
    // It is prose.
  }
  return forms.some((form) => [form, { result: form }].some((it) => isDeepStrictEqual(it, data)));
}

async function outputOfBlock(block: ContentBlock): Promise<Omit<ToolOutput, 'isError'>> {
  const blob = block.type === 'resource' && 'blob' in block.resource && block.resource.blob;
  const data = block.type === 'image' ? block.data : blob;

  return (data && (await outputOfImage(Buffer.from(data, 'base64')))) || { text: blockText(block) };
}

function blockText(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
  return `[${block.type} left out]`;
}
