import { once } from 'node:events';
import { createServer } from 'node:http';
import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NO_USAGE } from '../../machines/shared/model.ts';
import { createMessagesModel } from '../../src/model/providers/messages-api/model.ts';
import { inTurn, read, say, write } from '../../src/testing/scripted-model/index.ts';
import { connect, conversationOf, KEY, PROFILE } from './harness.ts';

const never = () => new Promise(() => {});
const event = (type, fields = {}) =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** A raw stream of blocks, each given as its start and its deltas. */
function raw(blocks, stop_reason = 'end_turn') {
  const body = blocks.flatMap(([content_block, ...deltas], index) => [
    event('content_block_start', { index, content_block }),
    ...deltas.map((delta) => event('content_block_delta', { index, delta })),
    event('content_block_stop', { index }),
  ]);
  const start = event('message_start', {
    message: { usage: { input_tokens: 9, output_tokens: 1 } },
  });
  const end = event('message_delta', { delta: { stop_reason }, usage: { output_tokens: 5 } });
  return { sse: [start, event('novelty'), ...body, end, event('message_stop')].join('') };
}
const rawCall = (json) => [
  { type: 'tool_use', id: 't', name: 'read_file', input: {} },
  { type: 'input_json_delta', partial_json: json },
];

/** A client of a server that writes its own stream. */
async function streaming(idleTimeoutMs, respond) {
  const server = createServer((_request, response) =>
    respond(response.writeHead(200, { 'content-type': 'text/event-stream' })),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  return connect(never, { baseURL: `http://127.0.0.1:${server.address().port}`, idleTimeoutMs });
}

test('a tool loop streams its text, stays bound to its signatures and reads the cache', async () => {
  const { server, ask, turn } = await connect(() => ({
    content: [say('Let me look.'), read('a.js')],
    wordMs: 0,
  }));
  const conversation = conversationOf();
  await turn(conversation);
  for (let n = 0; n < 30; n++) conversation.add({ kind: 'mail', id: `msg_${n}`, text: 'News.' });

  const deltas = [];
  const { content, usage, ...rest } = await ask(conversation, {
    onText: (text) => deltas.push(text),
  });

  expect(deltas).toEqual(['Let ', 'me ', 'look.']);
  expect(content).toMatchObject([{ type: 'thinking' }, say('Let me look.'), read('a.js')]);
  expect(rest).toEqual({ continues: false });
  expect(usage).toEqual({
    input: 0,
    cacheRead: server.requests[0].usage.cache_creation_input_tokens,
    cacheWrite: server.requests[1].usage.cache_creation_input_tokens,
    output: server.requests[1].usage.output_tokens,
  });
  expect(usage.cacheRead).toBeGreaterThan(1_600);
});

test('blank text is dropped, and thinking and redacted blocks stay as they came', async () => {
  const redacted = { type: 'redacted_thinking', data: 'opaque' };
  const { ask } = await connect(() =>
    raw([
      [say(''), { type: 'text_delta', text: '\n\n' }],
      [
        { type: 'thinking', thinking: '', signature: '' },
        { thinking: 'H' },
        { thinking: 'm' },
        { signature: 's' },
      ],
      [redacted],
      rawCall(''),
    ]),
  );

  expect((await ask()).content).toEqual([
    { type: 'thinking', thinking: 'Hm', signature: 's' },
    redacted,
    { type: 'tool_use', id: 't', name: 'read_file', input: {} },
  ]);
});

test("a server's block cannot pass for another provider's", async () => {
  const { ask } = await connect(() => raw([[{ ...say('Hi.'), provider: 'other' }]]));

  expect((await ask()).content).toEqual([say('Hi.')]);
});

test('a reply of thinking alone is empty, and a paused turn continues', async () => {
  const { ask } = await connect(inTurn([say(' ')], { content: [say('So')], stop: 'pause_turn' }));

  expect(await ask()).toMatchObject({ content: [], continues: false });
  expect(await ask()).toMatchObject({ content: [{}, say('So')], continues: true });
});

test.each([
  [{ status: 400, message: 'The block is bound to a different conversation' }, 'invalid'],
  [{ status: 400, message: 'prompt is too long: 9 tokens > 8 maximum' }, 'overflow'],
  [{ status: 400, message: 'Your credit balance is too low' }, 'account'],
  [{ status: 400, message: 'You have reached your specified API usage limits' }, 'account'],
  [{ status: 400, errorCode: 'organization_on_hold' }, 'account'],
  [{ status: 400, errorCode: 'cmek_key_disabled' }, 'account'],
  [{ status: 307 }, 'account'],
  [{ status: 401 }, 'account'],
  [{ status: 402 }, 'account'],
  [{ status: 403 }, 'account'],
  [{ status: 404 }, 'account'],
  [{ status: 408 }, 'transient'],
  [{ status: 413 }, 'overflow'],
  [{ status: 422 }, 'invalid'],
  [{ status: 429 }, 'throttled'],
  [{ status: 429, errorCode: 'enforced_spend_limit_reached' }, 'account'],
  [{ status: 429, errorCode: 'contract_spend_limit_reached' }, 'account'],
  [{ status: 500 }, 'transient'],
  [{ status: 529 }, 'throttled'],
])('%j is %s, is tried once and costs nothing', async (answer, kind) => {
  const { server, ask } = await connect(() => answer);

  expect(await ask()).toEqual({
    usage: NO_USAGE,
    fault: { kind, message: expect.stringContaining(answer.message ?? 'Scripted error') },
  });
  expect(server.requests).toHaveLength(1);
});

test('a retry time is read from milliseconds, seconds or a date', async () => {
  const limited = (headers) => ({ status: 429, headers });
  const { ask } = await connect(
    inTurn(
      limited({ 'retry-after-ms': '1500', 'retry-after': '2' }),
      limited({ 'retry-after': '2' }),
      limited({ 'retry-after': new Date(Date.now() + 86_400_000).toUTCString() }),
      limited({ 'retry-after': 'soon' }),
    ),
  );
  const wait = async () => (await ask()).fault.retryAfterMs;

  expect([await wait(), await wait()]).toEqual([1_500, 2_000]);
  expect(await wait()).toBeGreaterThan(86_000_000);
  expect(await wait()).toBeUndefined();
});

test.each([
  ['max_tokens', 'truncated'],
  ['refusal', 'refused'],
  ['model_context_window_exceeded', 'overflow'],
  ['schema_enforcement_failed', 'transient'],
  ['a_new_reason', 'transient'],
])('stop reason %s is %s, gives no content and is billed as reported', async (stop, kind) => {
  const { ask } = await connect(() => ({ content: [write('a', 'text')], stop, outputTokens: 77 }));

  expect(await ask()).toEqual({
    usage: expect.objectContaining({ output: 77 }),
    fault: expect.objectContaining({ kind }),
  });
});

test.each([
  ['drop', 'transient'],
  ['eof', 'transient'],
  [{ error: 'api_error' }, 'transient'],
  [{ error: 'overloaded_error' }, 'throttled'],
  [{ error: 'rate_limit_error' }, 'throttled'],
])('a call broken by %j is %s and is never returned', async (breaks, kind) => {
  const { ask } = await connect(() => ({ content: [write('a', 'text')], thinkMs: 30, breaks }));
  const outcome = await ask(undefined, { maxTokens: 10 });

  expect(outcome).toEqual({
    fault: expect.objectContaining({ kind }),
    usage: expect.objectContaining({ output: 1 }),
    unconfirmed: { ...NO_USAGE, output: 9 },
  });
});

test('a web page for a body is transient', async () => {
  const { ask } = await connect(() => ({ sse: '<html></html>' }));

  expect((await ask()).fault.kind).toBe('transient');
});

test.each([
  ['half of its JSON', raw([rawCall('{"path":')], 'tool_use'), [{ INVALID_JSON: '{"path":' }]],
  ['an input that is no object', raw([rawCall('[1]')], 'tool_use'), [{ INVALID_JSON: '[1]' }]],
  ['two calls of one id', raw([rawCall('{}'), rawCall('{"a":1}')], 'tool_use'), [{}, { a: 1 }]],
  ['an unclosed block', { sse: raw([rawCall('')]).sse.replaceAll('block_stop', 'other') }, [{}]],
])('a reply with %s gives calls that can be answered', async (_, answer, inputs) => {
  const { ask } = await connect(() => answer);
  const { content } = await ask();

  expect(content.map(({ input }) => input)).toEqual(inputs);
  expect(new Set(content.map(({ id }) => id)).size).toBe(inputs.length);
});

test.each([
  ['ends', (response) => response.end()],
  ['breaks', (response) => response.write('\n', () => response.destroy())],
  ['hangs', () => {}],
])('a reply is whole with its stop reason, if the socket then %s', async (_, then) => {
  const whole = raw([rawCall('{}')], 'tool_use').sse.replace(event('message_stop'), '');
  const { ask } = await streaming(3_600_000, (response) => {
    response.write(whole);
    then(response);
  });

  expect(await ask()).toMatchObject({ content: [{ id: 't' }], usage: { output: 5 } });
});

test.each([
  ['prompt is too long: 210,000 tokens > 200,000 maximum', { window: 200_000 }],
  [
    'input length and `max_tokens` exceed context limit: 188240 + 32000 > 200000',
    { window: 200_000 },
  ],
  [
    "This model's maximum context length is 16384 tokens. You requested 34000 (2000, 32000).",
    { window: 16_384 },
  ],
  ['max_tokens=32000 cannot be greater than max_model_len=8192', { window: 8_192 }],
  ['request (5000 tokens) exceeds the available context size (4096 tokens)', { window: 4_096 }],
  [
    'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).',
    { window: 1_048_576 },
  ],
  ['max_tokens: 32000 > 8192, the most for claude-x-20240620', { maxOutput: 8_192 }],
  ['Invalid max_tokens value, the valid range is [1, 8192]', { maxOutput: 8_192 }],
  ['the prompt is longer than the context length currently available', undefined],
])('the limits are read from "%s"', async (message, limits) => {
  const { ask } = await connect(() => ({ status: 400, message }));
  const { fault } = await ask();

  expect([fault.kind, fault.limits]).toEqual(['overflow', limits]);
});

test('pings keep a think alive, but not for ever, and a think without them is a stall', async () => {
  const thought = [{ type: 'thinking', thinking: '', signature: 'x' }];
  const [start, novelty, opening] = raw([thought]).sse.split(/(?<=\n\n)/);
  let pings = true;
  const { ask } = await streaming(400, (response) => {
    response.write(start + novelty + opening);
    const beat = setInterval(() => pings && response.write(event('ping')), 10);
    response.on('close', () => clearInterval(beat));
  });

  expect((await ask()).fault).toMatchObject({ kind: 'transient', silentMs: 12 * 400 });
  pings = false;
  expect((await ask()).fault).toMatchObject({ kind: 'transient', silentMs: 400 });
});

test('effort and summarised thinking are asked for only when wanted, and thoughts stream', async () => {
  const { server, ask } = await connect(() => ({ content: [say('Yes.')], thought: 'Let me see.' }));
  const thoughts = [];
  const onThought = (delta) => thoughts.push(delta);

  await ask(undefined, { onThought });
  await ask(undefined, { onThought, effort: 'high', showsThinking: true });

  expect(server.requests.map(({ body }) => [body.output_config, body.thinking])).toEqual([
    [undefined, undefined],
    [{ effort: 'high' }, { type: 'adaptive', display: 'summarized' }],
  ]);
  expect(thoughts).toEqual(['Let me see.']);
});

test.each([
  ['pings', () => ({ content: [], breaks: 'pings' })],
  ['silence', () => ({ content: [], breaks: 'silence' })],
  ['no headers', never],
])('a stream with %s for the idle limit is aborted', async (_, respond) => {
  const { server, ask } = await connect(respond, { idleTimeoutMs: 600 });

  expect((await ask()).fault).toEqual({
    kind: 'transient',
    message: expect.stringContaining('sent nothing for 0.6 s'),
    silentMs: 600,
  });
  await vi.waitUntil(() => server.requests[0].signal.aborted, 10_000);
});

test('a slow stream outlives the idle limit while content comes', async () => {
  const { ask } = await connect(() => ({ content: [say('a '.repeat(24))], wordMs: 50 }), {
    idleTimeoutMs: 1_000,
  });

  expect((await ask()).content).toHaveLength(2);
});

test('an abort costs nothing before sending, and is bounded by size afterwards', async () => {
  const controller = new AbortController();
  const { server, ask } = await connect(() => {
    controller.abort();
    return never();
  });

  const sent = await ask(undefined, { signal: controller.signal });
  const unsent = await ask(undefined, { signal: controller.signal });

  expect(sent).toMatchObject({
    fault: { kind: 'aborted' },
    usage: NO_USAGE,
    unconfirmed: { input: Math.ceil(server.requests[0].bytes / 2) },
  });
  expect(unsent).toEqual({ usage: NO_USAGE, fault: sent.fault });
  expect(server.requests).toHaveLength(1);
});

test('closing the model ends the calls in flight and those that wait', async () => {
  const { server, model, ask } = await connect(never);
  const calls = [ask(), ask()];
  await vi.waitUntil(() => server.requests.length, 10_000);
  model.close();

  expect((await Promise.all(calls)).map(({ fault }) => fault.kind)).toEqual(['aborted', 'aborted']);
});

test('a refused connection is transient and costs nothing', async () => {
  const { server, ask } = await connect(never);
  await server.close();

  expect(await ask()).toEqual({
    usage: NO_USAGE,
    fault: { kind: 'transient', message: expect.stringContaining('ECONNREFUSED') },
  });
});

test('no message holds the key, whether a server quotes it or a header cannot carry it', async () => {
  const quoting = await connect(() => ({ status: 401, message: `${KEY} is wrong` }));
  const malformed = await connect(never, { apiKey: `${KEY}\nmore` });

  for (const { fault } of [await quoting.ask(), await malformed.ask()]) {
    expect(fault.kind).toBe('account');
    expect(fault.message).not.toContain(KEY);
  }
});

test('the SDK logs to standard error only', async () => {
  vi.stubEnv('ANTHROPIC_LOG', 'debug');
  const [error, ...others] = ['error', 'log', 'info', 'debug'].map((level) =>
    vi.spyOn(console, level).mockImplementation(() => {}),
  );
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());

  await (await connect(() => 'Hi.')).ask();

  expect(error).toHaveBeenCalled();
  expect(others.flatMap((spy) => spy.mock.calls)).toEqual([]);
});

test('of simultaneous first calls, one writes the shared prefix and the rest read it', async () => {
  const { ask } = await connect(() => new Promise((resolve) => setTimeout(resolve, 50, 'Hi.')));
  const outcomes = await Promise.all(
    ['a', 'b', 'c'].map((name) => ask(conversationOf(name, structuredClone(PROFILE)))),
  );

  expect(outcomes.map(({ usage }) => usage.cacheRead > 0)).toEqual([false, true, true]);
});

test('a first call that fails or never begins does not hold the rest for ever', async () => {
  for (const first of [{ status: 500 }, never]) {
    const { ask } = await connect(inTurn(first, 'Hi.'));
    void ask();

    expect((await ask()).content).toHaveLength(2);
  }
});

test('a client that is passed in gets ordinary params, and makes no retries', async () => {
  const { server } = await connect(inTurn({ status: 529 }, 'Hi.'));
  const client = new Anthropic({ apiKey: KEY, baseURL: server.url });
  const create = vi.spyOn(client.messages, 'create');
  const model = createMessagesModel({ client, idleTimeoutMs: 30_000 });
  const request = { model: 'm', maxTokens: 99, conversation: conversationOf() };
  const ask = () => model.call(request, new AbortController().signal);

  expect((await ask()).fault.kind).toBe('throttled');
  expect((await ask()).content[1]).toEqual(say('Hi.'));
  expect(create.mock.calls[0][0]).toMatchObject({ max_tokens: 99, tools: PROFILE.tools });
});

test('a keyed call has the same headers as one through the SDK', async () => {
  const seen = [];
  const server = createServer(({ headers }, response) => {
    const ofTheApi = ([name]) => /^(anthropic-|authorization|content-|x-(?!stainless))/.test(name);
    seen.push(Object.fromEntries(Object.entries(headers).filter(ofTheApi)));
    response.writeHead(500).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  const baseURL = `http://127.0.0.1:${server.address().port}`;

  await (await connect(never, { baseURL })).ask();
  vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'X-Team: blue');
  await (await connect(never, { baseURL })).ask();

  const [keyed, viaSdk] = seen;
  expect(viaSdk).toEqual({ ...keyed, 'x-team': 'blue' });
});
