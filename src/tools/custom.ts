import * as z from 'zod';
import { type EffectClass, hasSideEffects } from '../../machines/vocabulary/calls.ts';
import type { McpTool } from '../project/mcp/connect.ts';
import { type ActionContext, EVERYONE, type Tool, tool } from './tool.ts';

export interface CustomTool<Input> {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  /**
   * `query` needs no task. `read` needs one. `write` also waits for the plan gate, is refused to
   * read-only members and never runs twice. `command` also needs a rule or the user's permission.
   */
  effect: EffectClass;
  /** A string goes to the model as it is, and anything else as JSON. A throw is an error result. */
  run(input: Input, context: Omit<ActionContext, 'view'>): unknown;
}

/** A program's own tool. Its effect class puts it behind the same gates as the built-in ones. */
export function defineTool<Input>({ run, ...declaration }: CustomTool<Input>): Tool {
  return tool<Input>({
    ...declaration,
    offeredTo: hasSideEffects(declaration.effect) ? ['teammate'] : EVERYONE,
    async run(input, context) {
      const value = await run(input, context);
      return {
        text: typeof value === 'string' ? value : (JSON.stringify(value) ?? ''),
        isError: false,
      };
    },
  });
}

/** Nobody can tell what a server's tool does, so it counts as a command. */
export function fromMcp({ name, description, input_schema, call }: McpTool): Tool {
  return tool({
    name,
    description,
    schema: z.looseObject({}),
    jsonSchema: input_schema,
    offeredTo: ['teammate'],
    effect: 'command',
    run: (input, { signal }) => call(input, signal),
  });
}
