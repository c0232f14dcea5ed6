import { expect, test } from 'vitest';
import { read } from '../../src/testing/scripted-model/index.ts';
import { bodyOf, connect, conversationOf } from '../model/harness.ts';

const MARKER = { type: 'ephemeral' };

/** A valid second request, and a way to post it after a change. */
async function secondRequest() {
  const { server, turn } = await connect(() => [read('a.js')]);
  const conversation = conversationOf();
  await turn(conversation);

  const body = {
    model: 'claude-sonnet-5-6',
    max_tokens: 999,
    stream: true,
    ...bodyOf(conversation),
  };
  const post = async (headers = { authorization: 'Bearer dummy' }) => {
    const init = { method: 'POST', headers, body: JSON.stringify(body) };
    const response = await fetch(`${server.url}/v1/messages`, init);
    await response.text();
    return response.status;
  };
  const [first, reply, results] = body.messages.map(({ content }) => content);
  return { server, body, first, reply, results, post };
}

const text = (value) => ({ type: 'text', text: value });

test.each([
  ['an unanswered call', (r) => r.results.fill(text('Hi.')), /needs a tool_result/],
  ['text before a result', (r) => r.results.unshift(text('Hi.')), /needs a tool_result/],
  ['a second result', (r) => r.results.push(r.results[0]), /answers no tool_use/],
  ['a repeated call id', (r) => r.reply.push(r.reply[1]), /ids must be unique/],
  ['blank text', (r) => r.results.push(text(' \n')), /non-whitespace/],
  ['an empty message', (r) => r.body.messages.push({ role: 'user', content: '' }), /non-empty/],
  ['an empty error', (r) => Object.assign(r.results[0], { content: '', is_error: true }), /empty/],
  ['edited thinking', (r) => Object.assign(r.reply[0], { thinking: 'x' }), /signature/],
  ['omitted thinking', (r) => r.reply.shift(), /left out/],
  ['marked thinking', (r) => Object.assign(r.reply[0], { cache_control: MARKER }), /cache_control/],
  ['a changed system prompt', (r) => r.body.system.push(text('x')), /different conversation/],
  ['changed tools', (r) => r.body.tools.pop(), /different conversation/],
  ['a changed message', (r) => r.first.push(text('x')), /different conversation/],
  ['a prefill', (r) => r.body.messages.push({ role: 'assistant', content: 'So' }), /prefill/],
  ['a temperature', (r) => Object.assign(r.body, { temperature: 1 }), /temperature/],
  ['a forced tool', (r) => Object.assign(r.body, { tool_choice: { type: 'any' } }), /tool_choice/],
  [
    'thinking turned off',
    (r) => Object.assign(r.body, { thinking: { type: 'disabled' } }),
    /thinking/,
  ],
  ['a bad tool name', (r) => Object.assign(r.body.tools[0], { name: 'a b' }), /tools.0.name/],
  ['a repeated tool', (r) => r.body.tools.push(r.body.tools[0]), /names must be unique/],
  ['a union schema', (r) => Object.assign(r.body.tools[0].input_schema, { anyOf: [] }), /union/],
  ['half a character', (r) => r.results.push(text('\ud83d')), /surrogate/],
  [
    'five markers',
    (r) => r.results.push(...Array(3).fill({ ...text('x'), cache_control: MARKER })),
    /at most 4/,
  ],
  ['1h after 5m', (r) => Object.assign(r.results[0].cache_control, { ttl: '1h' }), /1h/],
])('a request with %s is rejected', async (_, spoil, reason) => {
  const request = await secondRequest();
  spoil(request);

  expect(await request.post()).toBe(400);
  expect(request.server.rejections).toEqual([expect.stringMatching(reason)]);
});

test('moving cache markers keeps signatures valid, and without markers nothing is cached', async () => {
  const { server, body, results, post } = await secondRequest();
  delete body.system[0].cache_control;
  delete results[0].cache_control;
  expect(await post()).toBe(200);

  body.cache_control = MARKER;
  expect(await post()).toBe(200);

  const [first, unmarked, automatic] = server.requests.map(({ usage }) => usage);
  expect(unmarked).toMatchObject({ cache_read_input_tokens: 0, cache_creation_input_tokens: 0 });
  expect(automatic.cache_read_input_tokens).toBe(first.cache_creation_input_tokens);
});

test('the cache is per model, and takes no short prompt', async () => {
  const { ask } = await connect(() => 'Hi.');
  await ask();

  expect((await ask(undefined, { model: 'other' })).usage.cacheRead).toBe(0);
  expect((await ask(conversationOf('Hi.', { system: '', tools: [] }))).usage.cacheWrite).toBe(0);
});

test('a request needs a key', async () => {
  expect(await (await secondRequest()).post({})).toBe(401);
});

test('a prompt past the window overflows, and a reply past max_tokens is cut', async () => {
  const { ask } = await connect(() => 'word '.repeat(100), { server: { window: 2_000 } });

  expect((await ask(conversationOf('x'.repeat(9_000)))).fault.kind).toBe('overflow');
  expect((await ask(undefined, { maxTokens: 20 })).fault.kind).toBe('truncated');
});

test('a script that throws is recorded, and fails the request', async () => {
  const { server, ask } = await connect(() => Promise.reject(new Error('no such line')));

  expect((await ask()).fault.kind).toBe('invalid');
  expect(server.rejections).toEqual([expect.stringContaining('no such line')]);
});
