import * as z from 'zod';
import { EVERYONE, tool } from './tool.ts';

const path = z.string().min(1).max(4_096);
const pattern = z.string().min(1).max(4_096);
const count = z.int().nonnegative();

export const workspaceTools = [
  tool({
    name: 'read_file',
    description:
      'Read a text file or an image. Each line follows its number and a tab. A long one comes in parts.',
    schema: z.strictObject({
      path,
      offset: count.optional().describe('The first line, from 1.'),
      limit: count.optional().describe('How many lines.'),
    }),
    offeredTo: EVERYONE,
    effect: 'read',
    summary: (input) => input.path,
    touches: (input) => input.path,
    run: (input, { workspace }) =>
      workspace({ name: 'read_file', input: { ...input, numbered: true } }),
  }),

  tool({
    name: 'glob',
    description: 'List the files that match a pattern such as "src/**/*.ts". Skips ignored files.',
    schema: z.strictObject({ pattern, path: path.optional() }),
    offeredTo: EVERYONE,
    effect: 'read',
    summary: (input) => input.pattern,
    run: (input, { workspace }) => workspace({ name: 'glob', input }),
  }),

  tool({
    name: 'grep',
    description: 'Find lines by a Perl regular expression, optionally under a path or in a glob.',
    schema: z.strictObject({
      pattern,
      path: path.optional(),
      glob: pattern.optional(),
      context: count.optional().describe('Lines around each match.'),
      ignore_case: z.boolean().optional(),
      files_only: z.boolean().optional(),
    }),
    offeredTo: EVERYONE,
    effect: 'read',
    summary: (input) => input.pattern,
    run: (input, { workspace }) => workspace({ name: 'grep', input }),
  }),

  tool({
    name: 'git_read',
    description: 'Read history. revision is a commit, a ref or a range such as "a..b".',
    schema: z.strictObject({
      command: z.enum(['diff', 'log', 'show', 'blame']),
      revision: pattern.optional(),
      path: path.optional(),
    }),
    offeredTo: EVERYONE,
    effect: 'read',
    summary: (input) => [input.command, input.revision, input.path].filter(Boolean).join(' '),
    run: (input, { workspace }) => workspace({ name: 'git_read', input }),
  }),

  tool({
    name: 'write_file',
    description: 'Create or replace a file, and any folders above it.',
    schema: z.strictObject({ path, content: z.string() }),
    offeredTo: ['teammate'],
    effect: 'write',
    summary: (input) => input.path,
    touches: (input) => input.path,
    run: (input, { workspace }) => workspace({ name: 'write_file', input }),
  }),

  tool({
    name: 'edit_file',
    description: 'Replace exact text in a file. old_text must match once, unless replace_all.',
    schema: z.strictObject({
      path,
      old_text: z.string(),
      new_text: z.string(),
      replace_all: z.boolean().optional(),
    }),
    offeredTo: ['teammate'],
    effect: 'write',
    summary: (input) => input.path,
    touches: (input) => input.path,
    run: (input, { workspace }) => workspace({ name: 'edit_file', input }),
  }),

  tool({
    name: 'bash',
    description:
      "Run a command in a new shell at your worktree's root, with no terminal. It usually has no network and no home directory, and git is read-only. Long output is cut to its head and tail.",
    schema: z.strictObject({
      command: z.string().min(1).max(100_000),
      timeout_s: z.number().positive().optional().describe('Default 120.'),
      background: z.boolean().optional().describe('For servers. Returns an id for bash_output.'),
      access: z.enum(['network', 'host']).optional().describe("Needs the user's permission."),
    }),
    offeredTo: ['teammate'],
    effect: 'command',
    summary: (input) => input.command,
    operation: ({ command, access }) => ({ tool: 'bash', command, access }),
    run: (input, { workspace }) => workspace({ name: 'bash', input }),
  }),

  tool({
    name: 'bash_output',
    description: 'The output so far of a background command. stop ends it.',
    schema: z.strictObject({ id: z.string().max(200), stop: z.boolean().optional() }),
    offeredTo: ['teammate'],
    effect: 'write',
    summary: (input) => input.id,
    run: (input, { workspace }) => workspace({ name: 'bash_output', input }),
  }),
];
