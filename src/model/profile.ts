import type { Conversation, ToolDefinition } from './conversation.ts';

/** The frozen start of every request that one kind of agent makes, as a run stores it. */
export interface Profile {
  system: string;
  tools: StoredTool[];
}

export interface StoredTool {
  name: string;
  description: string;
  input_schema: Record<string, unknown>;
}

export function storedTool({ name, description, inputSchema }: ToolDefinition): StoredTool {
  return { name, description, input_schema: inputSchema };
}

type Start = Pick<Conversation, 'system' | 'tools' | 'prefix'>;

const starts = new WeakMap<Profile, Start>();

/** Agents of one kind share one reading, and so whatever a provider has keyed on it. */
export function readProfile(profile: Profile): Start {
  const start = starts.get(profile) ?? {
    system: profile.system,
    tools: profile.tools.map(({ input_schema, ...tool }) => ({
      ...tool,
      inputSchema: input_schema,
    })),
    prefix: JSON.stringify(profile),
  };

  starts.set(profile, start);
  return start;
}
