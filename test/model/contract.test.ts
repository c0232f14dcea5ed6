import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { tokensOf } from '../../machines/shared/model.ts';
import { ask } from '../../src/model/ask.ts';
import { faultOfArguments } from '../../src/model/call-arguments.ts';
import { providersFor } from '../../src/model/providers/index.ts';
import { callsOf, readReply, textOf } from '../../src/model/reply.ts';
import { createRouter } from '../../src/model/router.ts';
import { createRepo, tempDir } from '../support/repo.ts';
import { command } from '../support/team.ts';
import { conversationOf } from './harness.ts';
import { listen, MODELS, NO_METADATA, serveEveryWire, variablesFor } from './providers.ts';
import { SIGNATURE, TEXT, THOUGHT, USAGE } from './wires.ts';

const READ = { args: '{"path":"README.md"}' };
const keysIn = (text) => [...new Set(text.match(/dummy-key-[a-z-]+/g))];

// The SDKs fall back on this process's variables, which must not be the developer's.
beforeEach(() => {
  const names = Object.keys(process.env).filter((name) => !/^(PATH|TMPDIR|VITEST.*)$/.test(name));
  for (const name of names) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(NO_METADATA)) vi.stubEnv(name, value);
  vi.stubEnv('HOME', tempDir());
});
afterEach(() => vi.unstubAllEnvs());

function routerAt(env, idleTimeoutMs = 30_000) {
  const router = createRouter(providersFor({ env }), { idleTimeoutMs });
  onTestFinished(() => router.close());

  return (model, conversation = conversationOf(), { signal = undefined, ...more } = {}) =>
    ask(
      router,
      { model, maxTokens: 4321, conversation, ...more },
      signal ?? new AbortController().signal,
    );
}

/** Stores a reply as a journal would, and answers its call. */
function store(conversation, { content }) {
  const stored = JSON.parse(JSON.stringify(content));
  conversation.add({ kind: 'reply', content: stored });

  const [call] = callsOf(readReply(stored));
  conversation.add({ kind: 'result', call: call.id, text: 'A sample.', isError: false });
  return call;
}

describe.each(Object.keys(MODELS))('%s', (model) => {
  test('calls tools, reports usage, and gets its reasoning back unchanged', async () => {
    const { env, requests } = await serveEveryWire([READ]);
    const call = routerAt(env);
    const conversation = conversationOf();
    const heard = { text: '', thought: '' };

    const reply = await call(model, conversation, {
      onText: (delta) => (heard.text += delta),
      onThought: (delta) => (heard.thought += delta),
    });
    expect(reply).toMatchObject({ bill: { usage: USAGE }, continues: false });
    expect(heard).toEqual({ text: TEXT, thought: expect.stringContaining(THOUGHT) });
    expect(textOf(readReply(reply.content))).toBe(TEXT);
    expect(store(conversation, reply)).toMatchObject({
      name: 'read_file',
      input: { path: 'README.md' },
    });

    await call(model, conversation, { postscript: 'Sum up.' });
    const [first, { body, wire }] = requests;
    for (const part of ['Work with care.', 'read_file', ':4321'])
      expect(first.body).toContain(part);
    for (const part of [...wire.state, 'A sample.', 'Sum up.']) expect(body).toContain(part);
    expect(body.match(/"own_1"/g)).toHaveLength(2);
  });

  test('tells its faults apart, and never repeats a request by itself', async () => {
    const { env, requests, script } = await serveEveryWire();
    const call = routerAt(env);
    const meet = (step) => script.push(step) && call(model);

    const throttled = await meet({ status: 429 });
    expect(throttled.fault.kind).toBe('throttled');
    expect(tokensOf(throttled.bill.usage) + (throttled.bill.unconfirmed ? 1 : 0)).toBe(0);
    // pi-ai passes on no header of Bedrock's errors.
    if (!model.includes('nova')) expect(throttled.fault.retryAfterMs).toBe(7000);

    expect((await meet({ status: 500 })).fault.kind).toBe('transient');
    expect((await meet({ status: 400 })).fault.kind).toBe('overflow');
    expect((await meet({ status: 400, error: 'Odd.' })).fault.kind).toBe('invalid');
    expect((await meet({ stop: 'refusal' })).fault.kind).toBe('refused');
    expect(await meet({ ...READ, stop: 'length' })).toMatchObject({
      fault: { kind: 'truncated' },
      bill: { usage: USAGE },
    });

    const cut = await meet({ ...READ, cut: 'early' });
    expect(cut.fault.kind).toBe('transient');
    expect(cut.bill.usage.output + cut.bill.unconfirmed.output).toBeGreaterThan(0);
    expect(cut.bill.usage.input + cut.bill.unconfirmed.input).toBeGreaterThan(1000);

    const key =
      env[Object.keys(env).find((name) => /KEY$/.test(name) && env[name] === MODELS[model])];
    const refusedKey = await meet({ status: 401, error: `Bad key ${key}.` });
    expect(refusedKey.fault.kind).toBe('account');
    expect(refusedKey.fault.message).not.toContain('dummy-key');
    expect(refusedKey.fault.message.includes('ANTHROPIC')).toBe(!model.includes(':'));

    expect(requests).toHaveLength(8);
  });

  test('takes a whole reply whatever follows, and broken arguments as such', async () => {
    // Gemini's arguments are never text.
    const args = model.includes('gemini') ? READ.args : '{"path":"say "hi""}';
    const call = routerAt((await serveEveryWire([{ args, cut: 'late' }])).env);

    const { content, bill } = await call(model);
    const [{ input }] = callsOf(readReply(content));

    expect(faultOfArguments(input) === undefined).toBe(args === READ.args);
    expect(bill.usage.input + (bill.unconfirmed?.input ?? 0)).toBeGreaterThan(1000);
  });

  test('ends a call that is stopped or silent', async () => {
    const { env, requests } = await serveEveryWire([{ hangs: true }, { hangs: true }]);
    const stop = new AbortController();

    const stopped = routerAt(env)(model, conversationOf(), { signal: stop.signal });
    await expect.poll(() => requests.length, { timeout: 30_000 }).toBe(1);
    stop.abort();

    expect((await stopped).fault.kind).toBe('aborted');
    expect((await routerAt(env, 50)(model)).fault).toMatchObject({
      kind: 'transient',
      silentMs: 50,
    });
  });

  test('guarantee 19: goes on after kill -9 with the same request, and only its own key', async () => {
    const { env: variables, requests } = await serveEveryWire([READ, { hangs: true }]);
    const repo = createRepo();
    const env = {
      ...repo.env,
      ...variables,
      ...(!model.startsWith('openai') && { OPENAI_ORG_ID: 'dummy-key-organisation' }),
    };
    const start = (...args) => command([...args, '--json'], { cwd: repo.root, env });

    const run = start('run', 'Look.', '--lead-model', model, '--budget', '9');
    await Promise.race([
      expect.poll(() => requests.length, { timeout: 50_000 }).toBe(2),
      run.ended,
    ]);
    run.child.kill('SIGKILL');
    expect(await run.ended).toMatchObject({ code: 'SIGKILL' });

    const resumed = start('resume');
    expect(await resumed.ended).toMatchObject({ code: 0 });
    expect(requests[2].body).toBe(requests[1].body);
    for (const part of requests[2].wire.state) expect(requests[2].body).toContain(part);

    const [{ usage, cost_usd }] = resumed.events('model_call');
    expect(usage).toEqual(USAGE);
    expect(Math.sign(cost_usd)).toBe(model.startsWith('ollama') ? 0 : 1);
    expect(keysIn(requests.map(({ head, body }) => head + body).join())).toEqual([MODELS[model]]);
  });
});

test("guarantee 21: a conversation can go from any model to any other, without the other's state", async () => {
  const { env, requests, script } = await serveEveryWire();
  const call = routerAt(env);
  const models = [...Object.keys(MODELS), 'openai:gpt-5.5'];

  for (const from of models.filter(
    (one) => one.includes(':') && !/:(us.anthropic.)?claude/.test(one),
  )) {
    const conversation = conversationOf();
    script.push(READ);
    const { id } = store(conversation, await call(from, conversation));
    expect(id).toMatch(/^\w{1,40}$/);

    for (const to of models.filter((one) => one !== from)) {
      expect((await call(to, conversation)).fault).toBeUndefined();

      const { body } = requests.at(-1);
      expect(body.split(id), `${from} to ${to}`).toHaveLength(3);
      for (const state of [SIGNATURE, THOUGHT, 'fc_1']) expect(body).not.toContain(state);
      expect(body.includes('skip_thought_signature_validator')).toBe(to.includes('gemini'));
    }
  }

  const conversation = conversationOf();
  script.push(READ);
  store(conversation, await call('claude-sonnet-5-6', conversation));
  await call('openai:gpt-5.4', conversation);
  expect(requests.at(-1).body).toContain('"call_id":"own_1"');
  expect(requests.at(-1).body).not.toContain(SIGNATURE);
});

test("every provider goes through the user's proxy", async () => {
  const { url, requests } = await serveEveryWire();
  const { port } = new URL(url);
  const sockets = [];
  // Some agents ask for a tunnel, and some send the whole URL.
  const proxy = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const answer = await fetch(url + new URL(request.url).pathname, { method: 'POST', body });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
    response.end(Buffer.from(await answer.arrayBuffer()));
  }).on('connect', (_request, client) => {
    const upstream = connect(Number(port), '127.0.0.1');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
    sockets.push(client, upstream);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close().closeAllConnections();
  });
  vi.stubEnv('http_proxy', `http://127.0.0.1:${proxy.address().port}`);
  vi.stubEnv('no_proxy', '127.0.0.1');

  const call = routerAt(await variablesFor('http://model.invalid:81'));
  for (const model of Object.keys(MODELS)) expect((await call(model)).fault, model).toBeUndefined();
  expect(requests).toHaveLength(Object.keys(MODELS).length);
});

test('a redirect takes no key elsewhere, and a cloud without credentials costs nothing', async () => {
  const elsewhere = await serveEveryWire();
  const redirecting = await listen((request, response) =>
    response.writeHead(307, { location: elsewhere.url + request.url }).end(),
  );
  const env = await variablesFor(redirecting);
  const signedOut = routerAt({
    ...env,
    AWS_ACCESS_KEY_ID: '',
    AWS_SECRET_ACCESS_KEY: '',
    GOOGLE_APPLICATION_CREDENTIALS: `${tempDir()}/absent.json`,
  });

  for (const model of Object.keys(MODELS)) {
    const outcomes = [await routerAt(env)(model)];
    if (/^(bedrock|vertex)/.test(model)) outcomes.push(await signedOut(model));

    for (const { fault, bill } of outcomes) {
      expect([fault.kind, bill.unconfirmed], fault.message).toEqual(['account', undefined]);
    }
  }
  expect(elsewhere.requests).toEqual([]);
});
