import type * as z from 'zod';
import type { Address } from '../../machines/shared/addresses.ts';
import type { EffectClass, ProfileName, ToolOutput } from '../../machines/shared/calls.ts';
import type { ToolRequest } from '../../machines/shared/signals.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Operation } from '../policy/judge.ts';
import type { WorkspaceCall } from '../workspace/workspace.ts';

export const EVERYONE: ProfileName[] = ['lead', 'teammate', 'reader', 'subagent', 'reviewer'];
export const MEMBERS: ProfileName[] = ['lead', 'teammate', 'reader'];
export const TEAMMATES: ProfileName[] = ['teammate', 'reader'];

export interface RequestContext {
  agent: string;
  /** Whether the user's rules would let this run with no person asked. */
  isAllowed(operation: Operation): Promise<boolean>;
}

export interface ActionContext {
  agent: string;
  /** The task that the agent holds, if any. */
  task: string | null;
  view: View;
  signal: AbortSignal;
  /** Runs a workspace call in the place that the agent's lease gives it. */
  workspace(call: WorkspaceCall): Promise<ToolOutput>;
}

interface Declaration<Input> {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  /** Replaces the JSON Schema that `schema` would give. */
  jsonSchema?: Record<string, unknown>;
  /** The MCP server that it belongs to. */
  server?: { name: string; instructions: string };
  /** Who is told of the tool. The charts refuse anyone else, whatever a model calls. */
  offeredTo: ProfileName[];
}

/** An error is for input that only a look outside the run shows to be wrong. */
type Routed = { to: Address; request: ToolRequest } | { error: string };

/** A tool that is a request to a chart. It decides nothing itself. */
export interface TeamTool<Input> extends Declaration<Input> {
  effect: 'team';
  route(input: Input, context: RequestContext): Routed | Promise<Routed>;
}

export interface SubagentTool<Input> extends Declaration<Input> {
  effect: 'subagent';
  prompt(input: Input): string;
}

/** A tool that the host runs, once the gates of its effect class have let it through. */
export interface ActionTool<Input> extends Declaration<Input> {
  effect: EffectClass;
  /** One line for people who watch. */
  summary?(input: Input): string;
  /** What the user's rules judge, for a tool of the `command` class. By default, its name. */
  operation?(input: Input): Operation;
  /** The file that it reads or writes. The instructions for that file go with its result. */
  touches?(input: Input): string;
  run(input: Input, context: ActionContext): ToolOutput | Promise<ToolOutput>;
}

export type Tool<Input = unknown> = TeamTool<Input> | SubagentTool<Input> | ActionTool<Input>;

/** Infers the input's type from the schema. A tool with no effect class does not compile. */
export function tool<Input>(declaration: Tool<Input>): Tool {
  return declaration;
}

export function json(value: unknown): ToolOutput {
  return { text: JSON.stringify(value), isError: false };
}

export function refusal(error: string): ToolOutput {
  return { text: JSON.stringify({ error }), isError: true };
}
