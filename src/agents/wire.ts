import { on } from 'node:events';
import type { Readable } from 'node:stream';
import { type AnyMessage, DEFAULT_MAX_MESSAGE_BYTES, type Stream } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { atMost } from '../workspace/shell/shell-process.ts';
import type { AgentProcess } from '../workspace/workspace.ts';

const MOST_STRAY_LINES = 10_000;
/** A program's output closes a moment before its exit code is known. */
const EXIT_MS = 2_000;

const messageSchema = z.looseObject({
  jsonrpc: z.literal('2.0'),
  id: z.unknown().optional(),
  method: z.string().optional(),
});

/** Of all notifications, only these are shown. A newer program may send kinds that the SDK rejects. */
const shownSchema = z.object({
  method: z.literal('session/update'),
  params: z.object({
    update: z.object({
      sessionUpdate: z.enum([
        'agent_message_chunk',
        'agent_thought_chunk',
        'tool_call',
        'tool_call_update',
      ]),
    }),
  }),
});

/** Reads ahead, since the pipe is destroyed when the program exits. */
async function* linesOf(output: Readable): AsyncGenerator<string> {
  if (output.closed) return;
  let rest = '';

  for await (const [chunk] of on(output.setEncoding('utf8'), 'data', { close: ['close'] })) {
    const lines = (chunk as string).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length > DEFAULT_MAX_MESSAGE_BYTES) throw new Error('It prints a line with no end.');
  }
  yield rest;
}

function messageIn(line: string) {
  try {
    return messageSchema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** Never ends well: a client closes its connection while the program still runs. */
async function* messagesOf(
  { output, ended, onStray }: AgentProcess,
  asked: Set<unknown>,
): AsyncGenerator<AnyMessage, never> {
  let strays = 0;

  for await (const line of linesOf(output)) {
    const message = messageIn(line);

    if (message && (message.method ?? asked.delete(message.id))) {
      strays = 0;
      if ('id' in message || shownSchema.safeParse(message).success) yield message as AnyMessage;
    } else if (line.trim()) {
      onStray(line);
      if (++strays > MOST_STRAY_LINES) {
        throw new Error('What it prints is not the Agent Client Protocol. Check its "args".');
      }
    }
  }

  const code = (await atMost(EXIT_MS, ended)) ? await ended : null;
  throw new Error(code === null ? 'It closed its output.' : `It exited with code ${code}.`);
}

/**
 * The protocol on a program's pipes. The SDK's own stream answers each stray line, and has what it
 * cannot place printed, unmasked, on the user's terminal.
 */
export function wireTo(process: AgentProcess): Stream {
  const asked = new Set<unknown>();
  const messages = messagesOf(process, asked);

  return {
    // With no queue, an error cannot drop the messages before it.
    readable: new ReadableStream(
      { pull: async (controller) => controller.enqueue((await messages.next()).value) },
      { highWaterMark: 0 },
    ),
    writable: new WritableStream({
      write(message) {
        if ('method' in message && 'id' in message) asked.add(message.id);
        process.input.write(`${JSON.stringify(message)}\n`);
      },
    }),
  };
}
