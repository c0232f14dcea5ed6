import { expect, test } from 'vitest';
import * as z from 'zod';
import { bash, call, complete } from '../../src/testing/index.ts';
import { defineTool, fromMcp } from '../../src/tools/custom.ts';
import { Toolbox } from '../../src/tools/toolbox.ts';
import { stage } from '../support/team.ts';

const own = defineTool({
  name: 'own',
  description: 'd',
  effect: 'query',
  schema: z.object({
    n: z.int().default(1),
    note: z.string().optional(),
    due: z.string().nullable().optional(),
    tags: z.array(z.string()).optional(),
  }),
  run: () => '',
});
const served = fromMcp({
  name: 'served',
  description: 'd',
  input_schema: {
    type: 'object',
    properties: {
      id: { type: 'integer' },
      either: { type: ['string', 'number'] },
      any: {},
      filter: { anyOf: [{ $ref: '#/$defs/filter' }, { type: 'null' }] },
    },
    $defs: { filter: { type: 'object', properties: { open: { type: 'boolean' } } } },
  },
  call: async () => ({ text: '', isError: false }),
});

const toolbox = new Toolbox([own, served]);
const parse = (name, input) =>
  toolbox.parse({ id: 'c', name, input }, 'teammate', { agent: 'a', isAllowed: async () => true });

test.each([
  ['read_file', { path: 'a', offset: null, limit: '5' }, { path: 'a', limit: 5 }],
  ['grep', { pattern: 404, path: '', glob: [], type: null }, { pattern: '404' }],
  [
    'bash',
    { command: 'true', background: 'False', access: '', description: 'Why' },
    { command: 'true', background: false },
  ],
  ['own', { n: null, note: '', due: null, tags: 'a' }, { n: 1, note: '', due: null, tags: ['a'] }],
  ['own', { tags: '["a", "b"]' }, { n: 1, tags: ['a', 'b'] }],
  ['served', { id: '7', filter: '{"open":"true"}' }, { id: 7, filter: { open: true } }],
  ['served', { id: null, either: '7', any: null, x: null }, { either: '7', any: null, x: null }],
  ['served', { id: '12345678901234567890' }, { id: '12345678901234567890' }],
])('%s takes %j as %j', async (name, given, meant) => {
  expect((await parse(name, given)).kind).toBe('action');
  expect(toolbox.action(name, given).input).toEqual(meant);
});

test.each([
  ['bash', { command: 'rm *', cwd: 'build' }],
  ['bash', { command: 'true', timeout_s: '5 min' }],
  ['bash', { command: 'true', background: 'no' }],
  ['edit_file', { path: 'a', old_text: 'a', new_text: null }],
  ['write_file', { path: 'a', content: { a: 1 } }],
  ['write_file', { path: 'a', content: 1.1 }],
  ['own', { tags: 'a, b' }],
])('%s refuses %j, whose meaning is not plain', async (name, given) => {
  expect((await parse(name, given)).kind).toBe('invalid');
});

test('a team tool takes its list as text, and slips inside the list', async () => {
  const task = { id: 1, subject: 's', description: 'd', check: '', role: null, blocked_by: 'b' };

  const { request } = await parse('create_tasks', { tasks: JSON.stringify([task]) });

  expect(request.tasks).toMatchObject([
    { id: '1', description: 'd', check: null, blockedBy: ['b'] },
  ]);
});

test('in a run, a mended call is judged and run, and a file is read with line numbers', async () => {
  const results = [];
  const calls = [
    call('read_file', { path: 'README.md', limit: null }),
    bash('echo allowed', { timeout_s: '9' }),
    bash('touch denied', { timeout_s: '9' }),
  ];
  const finish = ({ last }) => {
    if (results.length === 0) results.push(...last);
    return complete();
  };
  const team = await stage({ members: ['ann'], tasks: { a: { script: [calls, finish] } } });

  await team.run({ team: 1, allow: ['Bash(echo *)'], deny: ['Bash(touch *)'] });

  expect(results).toMatchObject([
    { text: expect.stringMatching(/^1\t/) },
    { text: 'allowed\n' },
    { text: expect.stringContaining('forbids') },
  ]);
});
