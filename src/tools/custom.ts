import * as z from 'zod';
import { type EffectClass, hasSideEffects } from '../../machines/shared/calls.ts';
import type { McpTool } from '../project/mcp/connect.ts';
import { checked } from '../project/reading.ts';
import type { WorkspaceCall } from '../workspace/workspace.ts';
import { type ActionContext, EVERYONE, type Tool, tool } from './tool.ts';
import { workspaceTools } from './workspace.ts';

export interface ToolContext extends Pick<ActionContext, 'agent' | 'task' | 'signal'> {
  /** Calls a built-in tool of this tool's class or below, where the agent works. A failure throws. */
  workspace(call: WorkspaceCall): Promise<string>;
}

export interface CustomTool<Input> {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  /**
   * `query` needs no task. `read` needs one. `write` also waits for the plan gate, is refused to
   * read-only members and never runs twice. `command` also needs a rule or the user's permission.
   */
  effect: EffectClass;
  /** One line for people who watch. */
  summary?(input: Input): string;
  /** A string goes to the model as it is, and anything else as JSON. A throw is an error result. */
  run(input: Input, context: ToolContext): unknown;
}

/** Each passes all the gates of those before it. */
const CLASSES = ['query', 'read', 'write', 'command'] as const;

/** A mistyped class would pass for `write` and skip the rules, and no compiler checks JavaScript. */
const declarationSchema = z.object({
  name: z.string(),
  description: z.string(),
  effect: z.enum(CLASSES),
  schema: z
    .instanceof(z.ZodType, { error: 'use z.object() from zod 4' })
    .refine(takesAnObject, 'a model passes an object, so use z.object()'),
});

function takesAnObject(schema: z.ZodType): boolean {
  return z.toJSONSchema(schema, { io: 'input' }).type === 'object';
}

/**
 * A program's own tool. Its effect class puts it behind the same gates as the built-in ones.
 *
 * @example
 * const readTicket = defineTool({
 *   name: 'read_ticket',
 *   description: 'The text of a ticket.',
 *   schema: z.object({ number: z.int() }),
 *   effect: 'query',
 *   run: ({ number }) => tickets.get(number),
 * });
 */
export function defineTool<Input>({ run, ...declaration }: CustomTool<Input>): Tool {
  checked(`the tool ${declaration.name}`, declarationSchema, declaration);

  return tool<Input>({
    ...declaration,
    offeredTo: hasSideEffects(declaration.effect) ? ['teammate'] : EVERYONE,
    async run(input, { agent, task, signal, workspace }) {
      const context = { agent, task, signal, workspace: within(declaration.effect, workspace) };
      const value = await run(input, context);

      return {
        text: typeof value === 'string' ? value : (JSON.stringify(value) ?? ''),
        isError: false,
      };
    },
  });
}

/** The workspace, as far as the gates that a tool of this class has passed allow. */
function within(
  effect: EffectClass,
  workspace: ActionContext['workspace'],
): ToolContext['workspace'] {
  const passed: string[] = CLASSES.slice(0, CLASSES.indexOf(effect) + 1);

  return async (call) => {
    const builtIn = workspaceTools.find(({ name }) => name === call.name);
    if (!builtIn || !passed.includes(builtIn.effect)) {
      throw new Error(`A tool of the ${effect} class cannot call ${call.name}.`);
    }

    const { text, isError } = await workspace(call);
    if (isError) throw new Error(text);
    return text;
  };
}

/** Nobody can tell what a server's tool does, so it counts as a command. */
export function fromMcp({ name, description, input_schema, server, call }: McpTool): Tool {
  return tool({
    name,
    description,
    schema: z.looseObject({}),
    jsonSchema: input_schema,
    server,
    offeredTo: ['teammate'],
    effect: 'command',
    run: (input, { signal }) => call(input, signal),
  });
}
