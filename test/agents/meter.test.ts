import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { NO_USAGE } from '../../machines/shared/model.ts';
import { createMeter } from '../../src/model/meter/index.ts';

const KEY = 'dummy-meter-key';
const REAL_KEY = 'dummy-real-key';
const LIMIT = 4_000;
const USAGE = { input: 70, cacheWrite: 0, cacheRead: 30, output: 9 };

const responsesReply = {
  output: [],
  usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 30 }, output_tokens: 9 },
};
const chatUsage = {
  prompt_tokens: 100,
  prompt_tokens_details: { cached_tokens: 30 },
  completion_tokens: 9,
};
const geminiReply = {
  candidates: [{ finishReason: 'STOP' }],
  usageMetadata: {
    promptTokenCount: 100,
    cachedContentTokenCount: 30,
    candidatesTokenCount: 4,
    thoughtsTokenCount: 5,
  },
};
const claudeInput = { input_tokens: 70, cache_read_input_tokens: 30 };

const APIS = {
  messages: {
    path: '/v1/messages',
    model: 'claude-sonnet-5-6',
    key: (key) => ({ 'x-api-key': key }),
    body: (content) => ({ model: 'claude-sonnet-5-6', messages: [{ role: 'user', content }] }),
    image: (data) => ({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }),
    pdf: { type: 'document', source: { type: 'base64', data: 'JVBER' } },
    limited: { max_tokens: LIMIT },
    events: [
      { type: 'message_start', message: { usage: { ...claudeInput, output_tokens: 1 } } },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 9 } },
    ],
    whole: { type: 'message', usage: { ...claudeInput, output_tokens: 9 } },
    uncounted: { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
  },
  responses: {
    path: '/v1/responses',
    model: 'openai:gpt-5.5',
    key: (key) => ({ authorization: `Bearer ${key}` }),
    body: (content) => ({ model: 'gpt-5.5', input: [{ role: 'user', content }] }),
    image: (data) => ({ type: 'input_image', image_url: `data:image/png;base64,${data}` }),
    pdf: { type: 'input_file', file_data: 'JVBER' },
    limited: { max_output_tokens: LIMIT, store: false },
    events: [
      { type: 'response.created', response: { output: [] } },
      { type: 'response.completed', response: responsesReply },
    ],
    whole: responsesReply,
    uncounted: { type: 'response.completed', response: {} },
  },
  chat: {
    path: '/v1/chat/completions',
    model: 'openai-chat:gpt-5.5',
    key: (key) => ({ authorization: `Bearer ${key}` }),
    body: (content) => ({ model: 'gpt-5.5', messages: [{ role: 'user', content }] }),
    image: (data) => ({ type: 'image_url', image_url: { url: `data:image/png;base64,${data}` } }),
    pdf: { type: 'file', file: { file_data: 'JVBER' } },
    limited: { max_tokens: LIMIT, stream_options: { include_usage: true } },
    events: [
      { choices: [{ delta: { content: 'Hi' } }] },
      { choices: [{ finish_reason: 'stop' }] },
      { choices: [], usage: chatUsage },
    ],
    whole: { choices: [{ finish_reason: 'stop' }], usage: chatUsage },
    uncounted: { choices: [{ finish_reason: 'stop' }] },
  },
  gemini: {
    path: '/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse',
    wholePath: '/v1beta/models/gemini-2.5-pro:generateContent',
    model: 'google:gemini-2.5-pro',
    key: (key) => ({ 'x-goog-api-key': key }),
    body: (parts) => ({ contents: [{ parts: Array.isArray(parts) ? parts : [{ text: parts }] }] }),
    image: (data) => ({ inlineData: { mimeType: 'image/png', data } }),
    pdf: { inlineData: { mimeType: 'application/pdf', data: 'JVBER' } },
    limited: { generationConfig: { maxOutputTokens: LIMIT } },
    events: [{ candidates: [{ content: { parts: [{ text: 'Hi' }] } }] }, geminiReply],
    whole: geminiReply,
    uncounted: { candidates: [{ finishReason: 'STOP' }] },
  },
};
const { messages, responses, chat, gemini } = APIS;

const sse = (events) =>
  events
    .map((one) => `${one.type ? `event: ${one.type}\n` : ''}data: ${JSON.stringify(one)}\n\n`)
    .join('');
const open = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const streaming = (events) => (response) => open(response).end(sse(events));

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, server, close };
}

/** A meter before a provider that answers with `respond`. By default it sends all that it holds. */
async function metered(respond = streaming([]), options = {}) {
  const [received, held, outcomes] = [[], [], []];
  const stop = new AbortController();

  const provider = await listen(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    received.push({ url: request.url, headers: request.headers, text, body: JSON.parse(text) });
    respond(response);
  });

  const { url, server } = await listen(
    createMeter({
      providers: ['anthropic', 'openai', 'google'],
      key: KEY,
      env: {
        ANTHROPIC_API_KEY: REAL_KEY,
        ANTHROPIC_BASE_URL: provider.url,
        OPENAI_API_KEY: REAL_KEY,
        OPENAI_BASE_URL: `${provider.url}/v1`,
        GEMINI_API_KEY: REAL_KEY,
        GOOGLE_GEMINI_BASE_URL: provider.url,
      },
      idleTimeoutMs: 30_000,
      mask: (text) => text.replaceAll('pass"word', '[masked]'),
      hold(request) {
        held.push(request);
        outcomes.push(request.send(LIMIT, stop.signal));
      },
      ...options,
    }),
  );

  const post = (api, fields = {}, { path = api.path, headers, ...init } = {}) =>
    fetch(url + path, {
      method: 'POST',
      headers: { ...api.key(KEY), ...headers },
      body: JSON.stringify({ ...api.body('Hello'), stream: true, ...fields }),
      ...init,
    });

  return { post, received, held, outcomes, stop, provider, server };
}

describe.each(Object.entries(APIS))('%s', (_, api) => {
  test('a stream is sent with the real key and a limit, and billed by its counts', async () => {
    const { post, received, held, outcomes } = await metered(streaming(api.events));
    const headers = { 'openai-project': 'other', cookie: 'a=b' };
    const answer = await post(api, { ...api.body('My pass"word'), novel: 1 }, { headers });

    expect(await answer.text()).toBe(sse(api.events));
    expect(await outcomes[0]).toEqual({ bill: { usage: USAGE } });
    expect(held).toMatchObject([{ model: api.model, maxTokens: null }]);
    expect(held[0].mostPrompt).toBeGreaterThan(received[0].text.length);

    const body = { ...api.body('My [masked]'), ...api.limited };
    expect(received).toMatchObject([{ url: api.path, body }]);
    expect(JSON.stringify(received[0].headers)).toContain(REAL_KEY);
    expect(JSON.stringify(received)).not.toMatch(/novel|openai-project|cookie|dummy-meter-key/);
  });

  test('a reply that is not streamed is billed too', async () => {
    const { post, outcomes } = await metered((response) => response.end(JSON.stringify(api.whole)));
    const answer = await post(api, { stream: false }, { path: api.wholePath });

    expect(await answer.json()).toEqual(api.whole);
    expect(await outcomes[0]).toEqual({ bill: { usage: USAGE } });
  });

  test('a stream that is cut breaks for the program too, and is billed as unconfirmed', async () => {
    const { post, held, outcomes } = await metered(streaming(api.events.slice(0, 1)));
    await expect(post(api).then((answer) => answer.text())).rejects.toThrow();

    const { bill, fault } = await outcomes[0];
    expect(fault.kind).toBe('transient');
    expect(bill.unconfirmed.input).toBe(api === messages ? 0 : held[0].mostPrompt);
    expect(bill.unconfirmed.output).toBeGreaterThan(0);
    expect(bill.usage.output + bill.unconfirmed.output).toBeLessThanOrEqual(LIMIT);
  });

  test('a whole stream without counts is not free', async () => {
    const { post, held, outcomes } = await metered(streaming([api.uncounted]));
    await (await post(api)).text();

    const { bill, fault } = await outcomes[0];
    expect(fault).toBeUndefined();
    expect(bill.unconfirmed.input).toBe(held[0].mostPrompt);
    expect(bill.unconfirmed.output).toBeGreaterThan(0);
  });

  test("a provider's error goes back without the key, is classed, and is free", async () => {
    const { post, outcomes, received } = await metered((response) =>
      response
        .writeHead(429, { 'retry-after': '7', 'x-echo': REAL_KEY, 'request-id': REAL_KEY })
        .end(JSON.stringify({ error: { message: `Slow down, ${REAL_KEY}` } })),
    );
    const answer = await post(api);
    const outcome = await outcomes[0];

    expect([answer.status, answer.headers.get('retry-after')]).toEqual([429, '7']);
    expect(await answer.text()).toContain('Slow down, [key]');
    expect(JSON.stringify([...answer.headers, outcome])).not.toContain(REAL_KEY);
    expect(outcome.bill).toEqual({ usage: NO_USAGE });
    expect(outcome.fault).toMatchObject({ kind: 'throttled', retryAfterMs: 7_000 });
    expect(received).toHaveLength(1);
  });

  test('an endpoint that cannot be reached is free', async () => {
    const { post, provider, outcomes } = await metered();
    provider.close();

    expect((await post(api)).status).toBe(502);
    expect((await outcomes[0]).bill).toEqual({ usage: NO_USAGE });
  });

  test('an image is reserved for whatever its bytes, and a PDF is left out', async () => {
    const { post, held, received } = await metered(streaming(api.events));
    for (const part of [api.image('AAAA'), api.image('A'.repeat(500_000)), api.pdf]) {
      await (await post(api, api.body([part]))).text();
    }

    expect(held[0].mostPrompt).toBeGreaterThan(held[2].mostPrompt + 4_000);
    expect(held[1].mostPrompt).toBe(held[0].mostPrompt);
    expect(received[0].body).toMatchObject(api.body([api.image('AAAA')]));
    expect(received[2].text).toContain('A file was left out');
    expect(received[2].text).not.toContain('JVBER');
  });
});

test('what the body does not bound is refused, with the field that is at fault', async () => {
  const url = 'http://127.0.0.1/picture.png';
  const linked = { type: 'image', source: { type: 'url', url } };
  const search = { type: 'web_search' };
  const cases = [
    [messages, { tools: [{ type: 'web_search_20250305' }] }, 'tools.0.type'],
    [messages, { mcp_servers: [{ url }] }, 'mcp_servers.0'],
    [messages, { container: 'c' }, 'container'],
    [messages, { model: 'haiku' }, 'model'],
    [messages, { model: 'openai:gpt-5.4-nano' }, 'model'],
    [messages, { max_tokens: -1 }, 'max_tokens'],
    [messages, messages.body([linked]), 'messages.0.content.0.source.type'],
    [messages, messages.body([{ type: 'tool_result', content: [linked] }]), 'content.0.source'],
    [messages, messages.body([{ type: 'document', source: { type: 'file' } }]), 'source.type'],
    [responses, { tools: [search] }, 'tools.0.type'],
    [responses, { tools: [{ type: 'namespace', tools: [search] }] }, 'tools.0.tools.0.type'],
    [responses, { input: [{ type: 'additional_tools', tools: [search] }] }, 'input.0.tools.0'],
    [responses, { input: [{ type: 'item_reference', id: 'a' }] }, 'input.0.type'],
    [responses, { input: [{ id: 'a' }] }, 'input.0.role'],
    [responses, { previous_response_id: 'a' }, 'previous_response_id'],
    [responses, { conversation: 'a' }, 'conversation'],
    [responses, { prompt: { id: 'a' } }, 'prompt'],
    [responses, { background: true }, 'background'],
    [responses, responses.body([{ type: 'input_image', image_url: url }]), 'image_url'],
    [responses, responses.body([{ type: 'input_file', file_id: 'a' }]), 'file_data'],
    [chat, { n: 2 }, 'n'],
    [chat, { web_search_options: {} }, 'web_search_options'],
    [chat, { model: 'gpt-4o-search-preview' }, 'model'],
    [chat, chat.body([{ type: 'image_url', image_url: { url } }]), 'image_url.url'],
    [gemini, { tools: [{ googleSearch: {} }] }, 'tools.0'],
    [gemini, { tools: [{ functionDeclarations: [], url_context: {} }] }, 'tools.0'],
    [gemini, { cachedContent: 'a' }, 'cachedContent'],
    [gemini, { generationConfig: { candidateCount: 2 } }, 'candidateCount'],
    [gemini, gemini.body([{ fileData: { fileUri: url } }]), 'fileData'],
  ];
  const { post, held } = await metered();

  for (const [api, fields, field] of cases) {
    const answer = await post(api, fields);
    const [where] = (await answer.json()).error.message.split(': ');
    expect([answer.status, where]).toEqual([400, expect.stringContaining(field)]);
  }
  expect(held).toEqual([]);
});

test('dearer options, and other spellings of a field, are not sent on', async () => {
  const cache_control = { type: 'ephemeral', ttl: '1h' };
  const { post, received } = await metered((response) => response.end('{}'));

  await post(
    messages,
    { ...messages.body([{ type: 'text', text: 'a', cache_control }]), speed: 'fast' },
    {
      headers: {
        'anthropic-version': '2023-06-01',
        'anthropic-beta': 'context-1m-2025-08-07,effort-2025-11-24',
      },
    },
  );
  await post(responses, {
    service_tier: 'priority',
    reasoning: { effort: 'low', mode: 'pro' },
    input: [{ type: 'reasoning', id: 'stored' }],
  });
  await post(chat, { service_tier: 'priority', max_completion_tokens: 99_999 });
  await post(gemini, {
    ...gemini.body([{ file_data: { file_uri: 'stored' } }]),
    generation_config: { max_output_tokens: 99_999 },
  });

  const sent = received.map(({ text }) => text).join();
  expect(received).toHaveLength(4);
  expect(sent).not.toMatch(/1h|fast|priority|"pro"|stored|99999/);
  expect(sent).toMatch(/"ephemeral".*"effort":"low"/);
  expect(received[0].headers).toMatchObject({
    'anthropic-version': '2023-06-01',
    'anthropic-beta': 'effort-2025-11-24',
  });
});

test('a thinking budget is fitted under the limit', async () => {
  const { post, received, held } = await metered((response) => response.end('{}'));
  await post(messages, { max_tokens: 32_000, thinking: { type: 'enabled', budget_tokens: 9_000 } });
  await post(gemini, { generationConfig: { thinkingConfig: { thinkingBudget: 9_000 } } });

  expect(held[0].maxTokens).toBe(32_000);
  expect(received.map(({ body }) => body)).toMatchObject([
    { max_tokens: LIMIT, thinking: { type: 'enabled', budget_tokens: 3_000 } },
    { generationConfig: { maxOutputTokens: LIMIT, thinkingConfig: { thinkingBudget: 3_000 } } },
  ]);
});

test('inference in the United States is billed at its premium', async () => {
  const { post, outcomes } = await metered(streaming(messages.events));
  await post(messages, { inference_geo: 'us' });

  expect((await outcomes[0]).bill.premium).toBe(1.1);
});

test('only model calls pass: with the key, to a listed provider, in plain JSON of bounded size', async () => {
  const { post, held } = await metered(undefined, { providers: ['anthropic'] });
  const status = async (init, api = messages) => (await post(api, {}, init)).status;

  expect(await status({ headers: { 'x-api-key': 'wrong' } })).toBe(401);
  expect(await status({ path: '/v1/messages/batches' })).toBe(404);
  expect(await status({ method: 'GET', body: null })).toBe(404);
  expect(await status({}, responses)).toBe(400);
  expect(await status({ body: '{' })).toBe(400);
  expect(await status({ body: gzipSync('{}'), headers: { 'content-encoding': 'gzip' } })).toBe(415);
  expect(await status({ body: Buffer.alloc(33 * 2 ** 20, ' ') })).toBe(413);
  expect(held).toEqual([]);
});

test('tokens are counted without the provider', async () => {
  const { post, held } = await metered();
  const count = async (api, path) =>
    (await post(api, api.body('word'.repeat(900)), { path })).json();

  expect((await count(messages, '/v1/messages/count_tokens')).input_tokens).toBeGreaterThan(900);
  expect((await count(gemini, '/v1beta/models/m:countTokens')).totalTokens).toBeLessThan(1_000);
  expect(held).toEqual([]);
});

test('a refusal is an error that is not retried', async () => {
  const { post, received } = await metered(undefined, { hold: (held) => held.refuse('Spent.') });
  const answer = await post(messages);

  expect([answer.status, answer.headers.get('x-should-retry')]).toEqual([400, 'false']);
  expect((await answer.json()).error.message).toBe('Spent.');
  expect(received).toEqual([]);
});

test('a request whose program has left is not sent, and costs nothing', async () => {
  const leaving = new AbortController();
  const held = [];
  const { post, received, server } = await metered(undefined, {
    hold(request) {
      held.push(request);
      leaving.abort();
    },
  });
  const closed = once(server, 'request').then(([, response]) => once(response, 'close'));
  await Promise.all([post(chat, {}, { signal: leaving.signal }).catch(() => {}), closed]);

  const { bill, fault } = await held[0].send(LIMIT, new AbortController().signal);
  expect([bill, fault.kind, received]).toEqual([{ usage: NO_USAGE }, 'aborted', []]);
});

test.each(['signal', 'program'])(
  'a stream that the %s ends is ended at the provider',
  async (by) => {
    const closed = [];
    const { post, stop, outcomes } = await metered((response) => {
      closed.push(once(response, 'close'));
      open(response).write(sse(messages.events.slice(0, 1)));
    });
    const reader = (await post(messages)).body.getReader();
    await reader.read();

    if (by === 'signal') stop.abort();
    else await reader.cancel();
    await closed[0];

    const { bill, fault } = await outcomes[0];
    expect([fault.kind, bill.usage.input]).toEqual(['aborted', 70]);
    expect(bill.unconfirmed.output).toBeGreaterThan(0);
  },
);

test('a call that is not streamed and breaks is billed in full', async () => {
  const { post, held, outcomes } = await metered((response) => response.destroy());
  await post(chat, { stream: false });

  const most = { ...NO_USAGE, input: held[0].mostPrompt, output: LIMIT };
  expect((await outcomes[0]).bill.unconfirmed).toEqual(most);
});

test('a silent provider is given up on', async () => {
  const { post, outcomes } = await metered(() => {}, { idleTimeoutMs: 50 });

  expect((await post(responses)).status).toBe(502);
  expect((await outcomes[0]).fault).toMatchObject({ kind: 'transient', silentMs: 50 });
});

test('an error in mid-stream is classed, and a key that is split over chunks is hidden', async () => {
  const error = { type: 'error', error: { type: 'overloaded_error', message: REAL_KEY } };
  const { post, outcomes } = await metered(async (response) => {
    open(response);
    for (const character of sse([error])) await new Promise((on) => response.write(character, on));
    response.end();
  });

  expect(await (await post(messages)).text()).toContain('"message":"[key]"');
  expect((await outcomes[0]).fault.kind).toBe('throttled');
});

test('a redirect is neither followed nor passed on', async () => {
  const { post, received } = await metered((response) =>
    response.writeHead(307, { location: '/elsewhere' }).end(),
  );

  for (const api of [messages, gemini]) expect((await post(api)).status).toBe(400);
  expect(received).toHaveLength(2);
});
