import { expect, onTestFinished, test, vi } from 'vitest';
import { NO_USAGE } from '../../machines/shared/model.ts';
import { type Model, type ReplyPart, resumeRun, startRun } from '../../src/index.ts';
import { ask } from '../../src/model/ask.ts';
import { createRouter } from '../../src/model/router.ts';
import { readReply } from '../../src/views/index.ts';
import { createRepo, tempDir } from '../support/repo.ts';
import { bodyOf, connect, conversationOf } from './harness.ts';

const usage = { ...NO_USAGE, input: 10, output: 5 };
const call = (name, input) => ({ type: 'call', id: name, name, input });
const askOf = (model, conversation = conversationOf(), id = 'm') =>
  ask(model, { model: id, maxTokens: 99, conversation }, new AbortController().signal);
const replying = (...parts) => ({
  call: async () => ({ usage, provider: 'own', parts, continues: false }),
  close() {},
});

/** A repository and an environment with no key in it. */
async function place() {
  const repo = await createRepo({ 'README.md': 'A sample.\n' });
  const env = { PATH: process.env.PATH, HOME: tempDir(), PARTITUR_HOME: tempDir() };
  return { repo, options: { cwd: repo.root, env } };
}

const TEAM = {
  lead: 'program',
  tasks: ['a', 'b'].map((id) => ({
    id,
    subject: id,
    description: `Copy the README to copy-${id}.txt`,
  })),
  teammates: ['a', 'b'].map((id) => ({
    name: `${id}-hand`,
    role: 'copier',
    prompt: 'Copy.',
    task_id: id,
  })),
  ending: 'automatic',
};

/** Reads the README, writes what it read, and hands in. It knows only the neutral types. */
function copier(onStep = async (_step: number, _signal: AbortSignal) => {}) {
  const seen = [];
  const model: Model = {
    async call({ conversation }, signal) {
      const { system, tools, finished, open } = conversation;
      const replies = finished.filter((turn) => turn.role === 'assistant');
      const step = replies.length;
      const [path] = /copy-\w\.txt/.exec(JSON.stringify([finished, open]));
      seen.push({ system, tools, replies, step, path });
      await onStep(step, signal);
      if (signal.aborted) return { usage, fault: { kind: 'aborted', message: 'Stopped.' } };

      const [read] = open.parts.filter((part) => part.type === 'result');
      const action = [
        call('read_file', { path: 'README.md' }),
        call('write_file', { path, content: read?.text.replace(/^\d+\t/gm, '') }),
        call('complete_task', { result: 'Copied.' }),
      ][step] ?? { type: 'text', text: 'Done.' };
      const parts: ReplyPart[] = [{ type: 'thought', text: 'Hm.', native: { path, step } }, action];
      return { usage, provider: 'own', parts, continues: false };
    },
    close() {},
  };
  return { model, seen };
}

test('a team finishes on a model that knows no wire format, and gets its state back after a resume', async () => {
  const { repo, options } = await place();
  const first = copier(async (step, signal) => {
    if (step === 2) await new Promise((resolve) => signal.addEventListener('abort', resolve));
  });
  const run = await startRun({ ...options, ...TEAM, model: first.model });
  onTestFinished(() => run.leave().catch(() => {}));
  await vi.waitUntil(() => first.seen.filter(({ step }) => step === 2).length === 2, 50_000);
  await run.leave();

  const { model, seen } = copier();
  const resumed = await resumeRun({ ...options, model });
  onTestFinished(() => resumed.leave().catch(() => {}));
  const { outcome, branch } = await resumed.ended;

  expect(outcome).toBe('done');
  for (const id of 'ab') expect(repo.git('show', `${branch}:copy-${id}.txt`)).toBe('A sample.');

  const [{ system, tools, replies, path }] = seen;
  expect(system).toContain('complete_task');
  expect(tools).toContainEqual({
    name: 'read_file',
    description: expect.any(String),
    inputSchema: expect.objectContaining({ type: 'object' }),
  });
  expect(replies.slice(0, 2).map(({ provider, parts }) => [provider, parts[0]])).toEqual(
    [0, 1].map((step) => ['own', { type: 'thought', text: 'Hm.', native: { path, step } }]),
  );
});

test("a team finishes on a model that reads and answers in the Messages API's own shapes", async () => {
  const { repo, options } = await place();
  const use = (name, input) => ({ type: 'tool_use', id: name, name, input });
  const model = {
    async call({ conversation, postscript }) {
      const { messages } = bodyOf(conversation, postscript);
      const [path] = /copy-\w\.txt/.exec(JSON.stringify(messages));
      const work = [
        use('write_file', { path, content: 'x' }),
        use('complete_task', { result: 'x' }),
      ];
      return { usage, content: messages.length === 1 ? work : [], continues: false };
    },
    close() {},
  };
  const run = await startRun({ ...options, ...TEAM, model });
  onTestFinished(() => run.leave().catch(() => {}));

  expect(repo.git('show', `${(await run.ended).branch}:copy-b.txt`)).toBe('x');
});

test('a stored reply reads the same whichever provider wrote it', async () => {
  const parts = [
    { type: 'thought', text: 'Hm.' },
    { type: 'text', text: 'Look.' },
    call('read_file', { path: 'a' }),
  ];
  const blocks = [
    { type: 'thinking', thinking: 'Hm.', signature: 's' },
    { type: 'redacted_thinking', data: 'opaque' },
    { type: 'text', text: 'Look.' },
    { type: 'tool_use', id: 'read_file', name: 'read_file', input: { path: 'a' } },
  ];
  const { content } = await askOf(replying(...parts));

  expect(readReply(blocks)).toEqual({ role: 'assistant', parts, blocks });
  expect(readReply(content)).toMatchObject({ provider: 'own', parts });
});

test("the Messages API takes over another provider's conversation, and gets none of its state", async () => {
  const { server, ask: send } = await connect(() => 'Hi.');
  const conversation = conversationOf();
  const other = replying(
    { type: 'thought', text: 'Private.', native: 'secret' },
    { type: 'text', text: '', native: 'secret' },
    { ...call('read_file', {}), native: 'secret' },
  );
  conversation.add({ kind: 'reply', content: (await askOf(other)).content });

  expect(conversation.finished[1].parts).toHaveLength(3);
  expect(await send(conversation)).not.toHaveProperty('fault');
  expect(server.requests[0].body.messages[1].content).toEqual([
    { type: 'tool_use', id: 'read_file', name: 'read_file', input: {} },
  ]);
});

test('thoughts and blank text alone are no reply', async () => {
  const model = replying({ type: 'thought', text: 'Hm.' }, { type: 'text', text: ' ' });

  expect((await askOf(model)).content).toEqual([]);
});

test.each([
  ['an unknown part', [{ type: 'song' }]],
  ['an input that is no object', [call('read_file', '{}')]],
  ['two calls of one id', [call('read_file', {}), call('read_file', {})]],
  ['state that is no JSON', [{ type: 'text', text: 'Hi.', native: 1n }]],
])('a reply with %s is billed and not stored', async (_, parts) => {
  expect(await askOf(replying(...parts))).toEqual({
    bill: { usage },
    fault: { kind: 'transient', message: expect.stringContaining('malformed') },
  });
});

test("a call goes to its model's provider, and no other is loaded", async () => {
  const log = [];
  const provider = (name) => ({
    async load() {
      log.push(`load ${name}`);
      return () => ({
        ...replying({ type: 'text', text: name }),
        close: () => log.push(`close ${name}`),
      });
    },
  });
  const router = createRouter(
    { openai: provider('a'), google: provider('b'), anthropic: provider('c') },
    { idleTimeoutMs: 1 },
  );

  for (const id of ['google:1', 'google:2']) {
    expect((await askOf(router, conversationOf(), id)).content).toMatchObject([{ text: 'b' }]);
  }
  router.close();

  await expect.poll(() => log).toEqual(['load b', 'close b']);
});
