import * as z from 'zod';
import { headline, listOf } from '../../machines/shared/text.ts';
import type { StoredTool } from '../model/profile.ts';
import { mendArguments } from './arguments.ts';
import { json, refusal, type Tool, tool } from './tool.ts';

/** Up to this many characters of MCP tools go into every prompt. More are looked up when needed. */
export const MAX_LISTED_CHARACTERS = 6_000;

const MAX_NAMES_CHARACTERS = 1_200;
const MAX_SCHEMAS = 5;
const MAX_OTHERS = 60;

export const CALL_TOOL = 'call_mcp_tool';

const callSchema = z.strictObject({
  tool: z.string(),
  arguments: z.record(z.string(), z.unknown()).optional(),
});

/**
 * Stands in the prompt for every MCP tool. A conversation's tools cannot change, so one that is
 * looked up later is called through this.
 */
export const CALL_TOOL_DECLARATION: StoredTool = {
  name: CALL_TOOL,
  description: 'Call an MCP tool by its full name, with the arguments that its schema asks for.',
  input_schema: {
    type: 'object',
    properties: { tool: { type: 'string' }, arguments: { type: 'object' } },
    required: ['tool'],
  },
};

/** The call inside such a one. Rules, roles and hooks then see the real tool. */
export function unwrapped(input: unknown): { name: string; input: unknown } | undefined {
  const shape = { ...CALL_TOOL_DECLARATION.input_schema, additionalProperties: false };
  const { data } = callSchema.safeParse(mendArguments(input, shape));
  return data && { name: data.tool, input: data.arguments ?? {} };
}

/** As many names as fit, and the same share for each server. */
function overview(tools: Tool[]): string {
  const byServer = new Map<string, string[]>();
  for (const { name, server } of tools) {
    byServer.set(server?.name ?? '', [...(byServer.get(server?.name ?? '') ?? []), name]);
  }

  const lines = [...byServer].map(([server, names]) => {
    const share = MAX_NAMES_CHARACTERS / byServer.size;
    const fitting = Math.floor((share * names.length) / names.join(', ').length);
    return `${server}: ${fitting > 0 ? listOf(names, fitting) : `${names.length} tools`}`;
  });
  return lines.join('\n');
}

function search(tools: Tool[], query: string) {
  const words: string[] = query.toLowerCase().match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const named = tools.filter(({ name }) => words.includes(name.toLowerCase()));
  if (named.length > 0) return { best: named, others: [] };

  const count = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const ranked = tools
    .map((one) => ({ one, score: 3 * count(one.name) + count(one.description) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ one }) => one);
  return { best: ranked.slice(0, MAX_SCHEMAS), others: ranked.slice(MAX_SCHEMAS) };
}

export function findMcpTools(tools: Tool[]): Tool {
  return tool({
    name: 'find_mcp_tools',
    description: `Get the schemas of MCP tools, by their names or by keywords. Then use ${CALL_TOOL}. The servers have:\n${overview(tools)}`,
    schema: z.strictObject({ query: z.string().max(4_096) }),
    offeredTo: ['teammate'],
    effect: 'query',
    summary: ({ query }) => query,
    run({ query }) {
      const { best, others } = search(tools, query);
      if (best.length === 0)
        return refusal(`No tool fits. Try a server's name:\n${overview(tools)}`);

      const instructions = best.flatMap(({ server }) =>
        server?.instructions ? [[server.name, server.instructions]] : [],
      );
      return json({
        tools: best.map(({ name, description, jsonSchema }) => ({
          name,
          description,
          schema: jsonSchema,
        })),
        ...(instructions.length > 0 && { servers: Object.fromEntries(instructions) }),
        ...(others.length > 0 && {
          others: others
            .slice(0, MAX_OTHERS)
            .map((one) => `${one.name}: ${headline(one.description, 80)}`),
          more: Math.max(0, others.length - MAX_OTHERS),
        }),
      });
    },
  });
}
