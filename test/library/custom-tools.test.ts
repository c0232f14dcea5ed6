import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool, UsageError } from '../../src/index.ts';
import { call, complete, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

const CLASSES = ['query', 'read', 'write', 'command'];
const callEach = CLASSES.map((effect) => call(`my_${effect}`));

/** A tool of each class, and the classes of those that ran. */
function oneOfEach() {
  const ran = [];
  const tools = CLASSES.map((effect) =>
    defineTool({
      name: `my_${effect}`,
      description: 'For a test.',
      schema: z.object({}),
      effect,
      run: () => ran.push(effect),
    }),
  );
  return { tools, ran };
}

function toolOf(effect, run, schema = z.object({})) {
  return defineTool({ name: 'mine', description: 'For a test.', schema, effect, run });
}

/** One teammate plays `lines` on one task, and completes it. Returns those calls and results. */
async function play(lines, tools, { member = {}, task = {}, config = {}, onEvent } = {}) {
  const script = [...lines, task.read_only ? complete() : [write('done.txt', 'done'), complete()]];
  const team = await stage({
    members: [{ name: 'alice', ...member }],
    tasks: { a: { ...task, script } },
  });
  const run = await team.start({ team: 1, ...config }, { tools });
  if (onEvent) run.on('event', (event) => onEvent(event, run));

  const status = await run.ended;
  const { calls } = team.model.requests.findLast(({ who }) => who === 'alice');
  return { ...team, status, calls };
}

const ALLOWED = { allow: ['Tool(my_command)'] };

test('with a task, an open gate and a rule, a tool of any class runs', async () => {
  const { tools, ran } = oneOfEach();
  await play([callEach], tools, { config: ALLOWED });

  expect(ran).toEqual(CLASSES);
});

test('a teammate with no task runs only a query', async () => {
  const { tools, ran } = oneOfEach();
  const { start } = await stage({ members: [{ name: 'alice', script: [callEach, 'Tried.'] }] });
  const teammates = [{ name: 'alice', role: 'developer', prompt: 'Wait.' }];
  const run = await start(ALLOWED, { tools, lead: 'program', teammates });

  await run.bus.send('alice', 'Try your tools.');
  for await (const { type } of run.bus) if (type === 'result') break;

  expect(ran).toEqual(['query']);
});

test('the Lead is not offered tools with side effects, and cannot run them', async () => {
  const { tools, ran } = oneOfEach();
  const { run, model } = await stage({ study: [callEach] });
  await run(ALLOWED, { tools });

  const offered = model.requests[0].body.tools.map(({ name }) => name);
  expect(offered.filter((name) => name.startsWith('my_'))).toEqual(['my_query', 'my_read']);
  expect(ran).toEqual(['query', 'read']);
});

test('a read-only teammate runs no tool with side effects', async () => {
  const { tools, ran } = oneOfEach();
  const readOnly = { read_only: true };
  await play([callEach], tools, { member: readOnly, task: readOnly, config: ALLOWED });

  expect(ran).toEqual(['query', 'read']);
});

test('tools with side effects wait until the plan is approved', async () => {
  const { tools, ran } = oneOfEach();
  const onEvent = (event, run) => {
    if (event.type !== 'approval_requested' || event.kind !== 'plan') return;
    ran.push('approved');
    void run.approve(event.approval);
  };

  await play([callEach, call('submit_plan', { plan: 'Call them.' }), callEach], tools, {
    member: { require_plan: true },
    config: { ...ALLOWED, planReviewer: 'user', onAsk: 'wait' },
    onEvent,
  });

  expect(ran).toEqual(['query', 'read', 'approved', ...CLASSES]);
});

test.each([
  ['no rule', {}],
  ['a rule for every command', { allow: ['Bash'] }],
  ['a rule that denies it', { ...ALLOWED, deny: ['tool(MY_COMMAND)'] }],
])('a command tool does not run with %s', async (_, config) => {
  const { tools, ran } = oneOfEach();
  await play([callEach], tools, { config });

  expect(ran).toEqual(['query', 'read', 'write']);
});

test('a person who allows a command tool for the whole run is asked once', async () => {
  const { tools, ran } = oneOfEach();
  const asked = [];
  const onEvent = (event, run) => {
    if (event.type !== 'approval_requested' || event.kind !== 'permission') return;
    asked.push(event.rule);
    void run.approve(event.approval, { always: true });
  };

  const script = [call('my_command'), call('my_command')];
  const { status } = await play(script, tools, { config: { onAsk: 'wait' }, onEvent });

  expect([status.outcome, asked, ran]).toEqual([
    'done',
    ['Tool(my_command)'],
    ['command', 'command'],
  ]);
});

test.each(['my_write', 'write_file', 'bash'])(
  'a rule that could never hold %s is refused',
  async (name) => {
    const { start } = await stage({});
    const starting = start({ deny: [`Tool(${name})`] }, oneOfEach());

    await expect(starting).rejects.toThrow(UsageError);
    await expect(starting).rejects.toThrow(`Tool(${name})`);
  },
);

test.each([
  ['read', { name: 'write_file', input: { path: 'a.txt', content: 'a' } }],
  ['write', { name: 'bash', input: { command: 'touch a.txt' } }],
])('a %s tool cannot use the workspace beyond its class', async (effect, beyond) => {
  const tool = toolOf(effect, (_, { workspace }) => workspace(beyond));
  const { calls, repo, status } = await play([call('mine')], [tool]);

  expect(calls).toMatchObject([{ failed: true, text: expect.stringContaining(beyond.name) }]);
  expect(repo.git('ls-tree', '--name-only', status.branch)).not.toContain('a.txt');
});

test("a write tool changes its caller's worktree, and the change is delivered", async () => {
  const tool = toolOf('write', (_, { workspace, agent, task }) =>
    workspace({ name: 'write_file', input: { path: 'a.txt', content: `${agent} on ${task}` } }),
  );
  const { repo, status } = await play([call('mine')], [tool]);

  expect(repo.git('show', `${status.branch}:a.txt`)).toBe('alice on a');
});

test('wrong input and a throw go back to the model as errors', async () => {
  const fail = ({ times }) => Promise.reject(new Error(`Failed ${times} times.`));
  const tool = toolOf('query', fail, z.object({ times: z.int() }));
  const { calls } = await play(
    [[call('mine', { times: 'two' }), call('mine', { times: 2 })]],
    [tool],
  );

  expect(calls).toMatchObject([
    { failed: true, text: expect.stringContaining('times') },
    { failed: true, text: 'Failed 2 times.' },
  ]);
});

test('a tool with no effect class, or whose input is no object, is refused as it is defined', () => {
  expect(() => toolOf(undefined, () => '')).toThrow(/effect/);
  expect(() => toolOf('wirte', () => '')).toThrow(/effect/);
  expect(() => toolOf('query', () => '', z.string())).toThrow(/z\.object/);
});
