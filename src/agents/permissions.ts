import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { ActionCall } from '../../machines/shared/calls.ts';
import { headline } from '../../machines/shared/text.ts';
import { toolOf } from './reports.ts';
import { TEAM_SERVER } from './team-server.ts';

const commandSchema = z.object({ command: z.union([z.string(), z.array(z.string())]) });

const ONLY_READS = ['read', 'search', 'think'];
const WRITES = ['edit', 'delete', 'move'];

/** Each program has its own way to put a server's name and a tool's into a call. */
export function namesATeamTool(call: ToolCallUpdate, tools: string[]): boolean {
  const { toolCallId, kind, title, name, rawInput } = call;
  // A model may choose the title of its command.
  if (WRITES.includes(kind ?? '') || commandSchema.safeParse(rawInput).success) return false;

  const pattern = new RegExp(`^(?:mcp_+)?${TEAM_SERVER}[\\W_]+(?:${tools.join('|')})(?:$|__)`);
  return [name, title, toolCallId].some((text) => pattern.test(text ?? ''));
}

function commandOf({ rawInput, title }: ToolCallUpdate): string {
  const command = commandSchema.safeParse(rawInput).data?.command ?? title ?? '';
  return typeof command === 'string'
    ? command
    : command.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
}

/** The call that the gates and rules judge. Null for a read, which the sandbox alone bounds. */
export function judgedAs(
  call: ToolCallUpdate,
): Pick<ActionCall, 'name' | 'effect' | 'summary' | 'input'> | null {
  const kind = call.kind ?? 'other';
  const summary = headline(call.title ?? '');

  if (ONLY_READS.includes(kind)) return null;
  if (WRITES.includes(kind)) return { name: 'edit_file', effect: 'write', summary };
  if (kind === 'execute') {
    return { name: 'bash', effect: 'command', summary, input: { command: commandOf(call) } };
  }

  const input = { title: call.title ?? '', arguments: call.rawInput ?? {} };
  return { name: `agent_${toolOf(call)}`, effect: 'command', summary, input };
}
