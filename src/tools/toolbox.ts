import { hash } from 'node:crypto';
import * as z from 'zod';
import type { ProfileName } from '../../machines/shared/calls.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import type { ToolCall } from '../../machines/shared/signals.ts';
import { clip, headline } from '../../machines/shared/text.ts';
import { type StoredTool, storedTool } from '../model/profile.ts';
import { parseRule } from '../policy/rule.ts';
import { mendArguments } from './arguments.ts';
import { boardTools } from './board.ts';
import { mailTools } from './mail.ts';
import {
  CALL_TOOL,
  CALL_TOOL_DECLARATION,
  findMcpTools,
  MAX_LISTED_CHARACTERS,
  unwrapped,
} from './on-demand.ts';
import { planTools } from './plan.ts';
import { teamTools } from './team.ts';
import type { ActionTool, RequestContext, Tool } from './tool.ts';
import { workspaceTools } from './workspace.ts';

export const builtInTools = [
  ...workspaceTools,
  ...boardTools,
  ...teamTools,
  ...planTools,
  ...mailTools,
];

export interface ToolUse {
  id: string;
  name: string;
  input: unknown;
}

/** Bounds and patterns are enforced here, with a clear error. In a prompt they only cost tokens. */
const UNSPOKEN = ['additionalProperties', 'pattern', 'minLength', 'maxLength', 'maxItems'];

function inputSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...root } = z.toJSONSchema(schema, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return root;
}

function withoutBounds(schema: z.ZodType): Record<string, unknown> {
  const terse = JSON.stringify(inputSchemaOf(schema), (key, value) =>
    UNSPOKEN.includes(key) && typeof value !== 'object' ? undefined : value,
  );
  return JSON.parse(terse);
}

/** Input that a tool's own schema takes is never changed. A server's tool has no such schema. */
function parseInput({ schema, jsonSchema }: Tool, input: unknown) {
  const asGiven = jsonSchema ? undefined : schema.safeParse(input);
  if (asGiven?.success) return asGiven;

  return schema.safeParse(mendArguments(input, jsonSchema ?? inputSchemaOf(schema)));
}

/** The tools of one run: what each kind of agent is told, and what its calls mean. */
export class Toolbox {
  readonly #tools = new Map<string, Tool>();
  readonly #schemas = new Map<Tool, Record<string, unknown>>();
  /** Any run with MCP tools has it, since a resumed one keeps its prompts whatever the servers list now. */
  readonly #finder: Tool | undefined;

  constructor(added: Tool[] = [], replacements: Tool[] = []) {
    const ofServers = added.filter(({ server }) => server);
    this.#finder = ofServers.length > 0 ? findMcpTools(ofServers) : undefined;

    for (const tool of [...builtInTools, ...added, ...(this.#finder ? [this.#finder] : [])]) {
      if (this.#tools.has(tool.name) || !/^[\w-]{1,64}$/.test(tool.name)) {
        throw new UsageError(
          `The tool name "${tool.name}" is taken or malformed. Use another, of up to 64 letters, digits, "-" or "_".`,
        );
      }
      this.#tools.set(tool.name, tool);
    }
    for (const tool of replacements) this.#tools.set(tool.name, tool);
  }

  /** A `Tool(name)` rule for a tool that is never judged by name would only seem to hold it. */
  assertRulesApply(rules: readonly string[]): void {
    for (const rule of rules.map(parseRule)) {
      const tool = [...this.#tools.values()].find(
        ({ name }) => rule.scope === 'tool' && name.toLowerCase() === rule.name,
      );
      if (!tool || (tool.effect === 'command' && !tool.operation)) continue;

      throw new UsageError(
        `The rule ${rule.text} would do nothing: it only covers a program's own tools of the command class. Use Bash rules for commands, and a role's tools for the rest.`,
      );
    }
  }

  offeredTo(profile: ProfileName): StoredTool[] {
    const stored = (tool: Tool, description = tool.description) =>
      storedTool({ name: tool.name, description, inputSchema: this.#schemaOf(tool) });

    const tools = this.#for(profile).filter((tool) => tool !== this.#finder);
    const own = tools.filter(({ server }) => !server).map((tool) => stored(tool));
    const ofServers = tools
      .filter(({ server }) => server)
      .map((tool, index, all) => {
        // With the first tool, they reach exactly those who are offered the server's tools.
        const { name, instructions } = tool.server ?? {};
        if (!instructions || all[index - 1]?.server?.name === name) return stored(tool);
        return stored(
          tool,
          `${tool.description}\n\nThe server "${name}" says of all its tools:\n${instructions}`,
        );
      });

    return this.#finder && JSON.stringify(ofServers).length > MAX_LISTED_CHARACTERS
      ? [...own, stored(this.#finder), CALL_TOOL_DECLARATION]
      : [...own, ...ofServers];
  }

  has(name: string): boolean {
    return this.#tools.has(name);
  }

  /** A call that the charts have let through, ready to judge or to run. */
  action(name: string, input: unknown): { tool: ActionTool<unknown>; input: unknown } {
    const tool = this.#tools.get(name);
    if (!tool || !('run' in tool)) throw new Error(`The tool ${name} is no longer available.`);

    const inner = tool.server && unwrapped(input);
    const { data, error } = parseInput(tool, inner?.name === name ? inner.input : input);
    if (error) throw error;

    return { tool, input: data };
  }

  /** Turns what a model wrote into data that the charts can decide on. */
  async parse(given: ToolUse, profile: ProfileName, context: RequestContext): Promise<ToolCall> {
    const inner = given.name === CALL_TOOL ? unwrapped(given.input) : undefined;
    const use = inner && this.#tools.get(inner.name)?.server ? { ...given, ...inner } : given;
    const { id, name } = use;
    const digest = hash('sha256', JSON.stringify([name, use.input]), 'base64url').slice(0, 22);
    const call = { id, name, digest };

    const tool = this.#tools.get(name);
    if (!tool && name === CALL_TOOL) {
      const error =
        'Not run. Give `tool`, a full name that find_mcp_tools shows, and put all else in `arguments`.';
      return {
        ...call,
        kind: 'invalid',
        error: this.#finder ? error : 'No MCP server is running.',
      };
    }
    if (!tool) {
      const names = this.offeredTo(profile).map((offered) => offered.name);
      return {
        ...call,
        kind: 'invalid',
        error: `There is no such tool. Use: ${names.join(', ')}.`,
      };
    }

    const { data: input, error } = parseInput(tool, use.input);
    if (error) {
      const faults = clip(z.prettifyError(error), 2_000);
      return {
        ...call,
        kind: 'invalid',
        error: `Not run. Fix the input and call again.\n${faults}`,
      };
    }

    if (tool.effect === 'team') {
      const routed = await tool.route(input, context);
      return 'error' in routed
        ? { ...call, kind: 'invalid', ...routed }
        : { ...call, kind: 'request', ...routed };
    }
    if (tool.effect === 'subagent') {
      return { ...call, kind: 'subagent', prompt: tool.prompt(input) };
    }

    return {
      ...call,
      kind: 'action',
      effect: tool.effect,
      offered: tool.offeredTo.includes(profile),
      summary: headline(tool.summary?.(input) ?? ''),
    };
  }

  #for(profile: ProfileName): Tool[] {
    return [...this.#tools.values()].filter(({ offeredTo }) => offeredTo.includes(profile));
  }

  #schemaOf(tool: Tool): Record<string, unknown> {
    const convert = builtInTools.includes(tool) ? withoutBounds : inputSchemaOf;
    const schema = this.#schemas.get(tool) ?? tool.jsonSchema ?? convert(tool.schema);

    this.#schemas.set(tool, schema);
    return schema;
  }
}
