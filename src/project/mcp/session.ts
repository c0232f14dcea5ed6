import { setTimeout } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  type ContentBlock,
} from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { clip } from '../../../machines/shared/text.ts';
import { proxiedFetch } from '../../http/proxied-fetch.ts';
import { type ServerProcess, startServerProcess } from './server-process.ts';
import type { HttpServer, McpServer } from './servers.ts';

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

/** The connection to one server. Close it whether or not it opened. */
export class McpSession {
  #client = newClient();
  #process: ServerProcess | undefined;
  #remote: HttpServer | undefined;

  /** Connects to a server whose variables are expanded, and lists its tools. */
  async open(
    server: McpServer,
    place: { cwd: string; env: NodeJS.ProcessEnv },
  ): Promise<ListedTool[]> {
    if (server.type === 'stdio') {
      this.#process = startServerProcess(server, place);
      await this.#client.connect(this.#process.transport);
    } else {
      this.#remote = server;
      await this.#client.connect(transportTo(server));
    }

    return this.#client.getServerCapabilities()?.tools ? this.#listTools() : [];
  }

  /** Failures are results, not rejections. */
  async call(name: string, input: unknown, signal: AbortSignal): Promise<ToolOutput> {
    // The SDK never removes its listener, and would cancel finished calls on a later abort.
    const thisCall = new AbortController();
    const abort = () => thisCall.abort(signal.reason);
    signal.addEventListener('abort', abort);

    try {
      signal.throwIfAborted();
      const params = { name, arguments: objectSchema.parse(input) };
      const options = { signal: thisCall.signal, timeout: CALL_TIMEOUT_MS };
      const result = await this.#inSession((client) =>
        client.request({ method: 'tools/call', params }, CallToolResultSchema, options),
      );
      return outputOf(resultText(result), result.isError ?? false);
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
    const { transport } = this.#client;
    if (transport instanceof StreamableHTTPClientTransport) {
      const ending = transport.terminateSession().catch(() => {});
      await Promise.race([ending, setTimeout(FAREWELL_MS, undefined, { ref: false })]);
    }

    await this.#client.close();
    await this.#process?.stop();
  }

  /** A server that has dropped a session answers 404 and does nothing. The SDK starts no new one. */
  async #inSession<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
    const client = this.#client;

    try {
      return await request(client);
    } catch (error) {
      const isExpired = error instanceof StreamableHTTPError && error.code === 404;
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

function newClient(): Client {
  return new Client({ name: 'partitur', version: '1' });
}

function transportTo({ url, headers }: HttpServer): StreamableHTTPClientTransport {
  const options = { requestInit: { headers }, fetch: proxiedFetch };
  return new StreamableHTTPClientTransport(new URL(url), options);
}

function outputOf(text: string, isError: boolean): ToolOutput {
  return { text: clip(text, MAX_OUTPUT_CHARACTERS).toWellFormed(), isError };
}

function resultText({ content, structuredContent }: CallToolResult): string {
  const text = content.map(blockText).join('\n');
  if (text.trim()) return text;
  return structuredContent ? JSON.stringify(structuredContent) : '(no output)';
}

function blockText(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return block.uri;
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
  return `[${block.type} left out]`;
}
