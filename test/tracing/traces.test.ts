import { once } from 'node:events';
import { createServer } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { exportTrace } from '../../src/index.ts';
import { call, complete, inTurn, read, write } from '../../src/testing/index.ts';
import { traceRun } from '../../src/tracing/observer.ts';
import { Spans } from '../../src/tracing/spans.ts';
import { tempDir } from '../support/repo.ts';
import { commitsOf, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const WORK = [read('missing.txt'), [write('a.txt', 'private words'), complete()]];
const RUN = ['run', 'A private goal.', '--team', '1', '--check', 'true', '--sandbox', 'off'];

const aliceDoes = (script, more = {}) =>
  stage({ members: ['alice'], tasks: { work: { script } }, ...more });

const exportFrom = ({ repo, env }, more) =>
  exportTrace({ cwd: repo.root, env: { ...env, ...more } });

/** A collector that keeps what it is sent, and answers as `answer` does. */
async function collect(team, answer = (response) => response.end('{}')) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray());
    const text = String(request.headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw);

    requests.push({
      url: request.url,
      headers: request.headers,
      text,
      ...JSON.parse(text).resourceSpans[0],
    });
    answer(response, requests.length);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  team.env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${server.address().port}/`;
  const flat = (list) =>
    Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));

  return {
    requests,
    text: () => requests.map(({ text }) => text).join(),
    resource: () => flat(requests[0].resource.attributes),
    spans: () =>
      requests
        .flatMap(({ scopeSpans }) => scopeSpans[0].spans)
        .map((span) => ({ ...span, attributes: flat(span.attributes) })),
  };
}

/** Each span as the names from the root down to it. */
function pathsOf(spans) {
  const pathOf = ({ name, parentSpanId }) =>
    parentSpanId
      ? `${pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ${name}`
      : name;
  return spans.map(pathOf);
}

test('a run is one tree of spans with its usage and no content, and the same when sent later', async () => {
  const team = await aliceDoes(WORK, { study: [call('subagent', { prompt: 'Look.' })] });
  const collector = await collect(team);
  await team.cli(...RUN).ended;

  const spans = collector.spans();
  const root = 'invoke_workflow partitur';
  expect(pathsOf(spans)).toEqual(
    expect.arrayContaining([
      `${root} > check`,
      `${root} > invoke_agent lead > invoke_agent lead.1 > chat claude-opus-5-6`,
      `${root} > invoke_agent alice > chat claude-sonnet-5-6`,
      `${root} > invoke_agent alice > execute_tool complete_task`,
    ]),
  );
  expect(spans.filter(({ status }) => status.code).map(({ name }) => name)).toEqual([
    'execute_tool read_file',
  ]);
  expect(collector.text()).not.toContain('private');

  const chats = spans.filter(({ name }) => name.startsWith('chat'));
  const output = chats.reduce(
    (sum, { attributes }) => sum + Number(attributes['gen_ai.usage.output_tokens']),
    0,
  );
  expect(chats).toHaveLength(team.model.requests.length);
  expect(output).toBe((await (await team.open()).status()).usage.output);

  const later = await collect(team);
  expect((await team.cli('trace').ended).stdout).toContain(spans[0].traceId);
  expect(later.spans()).toEqual(spans);
});

test('one trace spans a crash, with the lost call marked and no span missing', async () => {
  const team = await aliceDoes([WORK[0], inTurn(never, WORK[1])]);
  const collector = await collect(team);

  const killed = team.cli(...RUN);
  await until(() => requestsOf(team, 'alice').length === 2);
  killed.child.kill('SIGKILL');
  await killed.ended;
  await team.cli('resume').ended;

  const whole = await collect(team);
  await team.cli('trace').ended;

  const idsOf = (spans) => new Set(spans.map(({ traceId, spanId }) => traceId + spanId));
  expect(idsOf(collector.spans())).toEqual(idsOf(whole.spans()));
  expect(pathsOf(whole.spans()).filter((path) => !path.includes('>'))).toHaveLength(1);
  expect(whole.spans().map(({ attributes }) => attributes['error.type'])).toContain(
    'lost_in_a_crash',
  );

  // Had the resume come a day later, no call would have lasted longer for it.
  const records = await commitsOf(await team.open());
  const { seq } = records.find(({ notices }) =>
    notices?.some(({ type }) => type === 'run_resumed'),
  );
  const lengthsAfter = (delay) => {
    const fold = new Spans('run', false);
    return records
      .flatMap((one) => fold.apply({ ...one, time: one.time + (one.seq < seq ? 0 : delay) }))
      .filter(({ name }) => /^(chat|check)/.test(name))
      .map(({ start, end }) => end - start);
  };
  expect(lengthsAfter(86_400_000)).toEqual(lengthsAfter(0));
});

test('the standard variables set the address, headers, resource, compression and content', async () => {
  const team = await aliceDoes(WORK);
  const collector = await collect(team);
  Object.assign(team.env, {
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${team.env.OTEL_EXPORTER_OTLP_ENDPOINT}own/path`,
    OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Basic%20a+b==, x-team = blue',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_RESOURCE_ATTRIBUTES: 'service.name=other,team=blue',
    OTEL_SERVICE_NAME: 'nightly',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
  });
  await team.cli(...RUN).ended;

  expect(collector.requests[0]).toMatchObject({
    url: '/own/path',
    headers: { authorization: 'Basic a+b==', 'x-team': 'blue', 'content-encoding': 'gzip' },
  });
  expect(collector.resource()).toEqual({ 'service.name': 'nightly', team: 'blue' });
  expect(collector.text()).toMatch(/A private goal.*private words/);
});

test.each([
  ['never answers', {}, () => {}, 'partitur trace'],
  ['refuses', {}, (response) => response.writeHead(503).end(), 'status 503'],
  ['speaks gRPC', { OTEL_EXPORTER_OTLP_PROTOCOL: 'GRPC' }, undefined, 'OTLP over HTTP'],
])('a collector that %s costs the run one warning', async (_, env, answer, warning) => {
  const team = await aliceDoes(WORK);
  await collect(team, answer);
  Object.assign(team.env, { OTEL_EXPORTER_OTLP_TIMEOUT: '3600000' }, env);

  const { code, stderr } = await team.cli(...RUN).ended;
  expect([code, stderr.split(warning).length]).toEqual([0, 2]);
});

test.each([
  { OTEL_SDK_DISABLED: 'TRUE' },
  { OTEL_TRACES_EXPORTER: 'none' },
  { OTEL_TRACES_SAMPLER: 'always_off' },
])('%j sends nothing', async (env) => {
  const team = await stage({});
  const collector = await collect(team);
  Object.assign(team.env, env);

  expect((await team.cli(...RUN).ended).code).toBe(0);
  await expect(exportFrom(team)).rejects.toThrow('turns traces off');
  expect(collector.requests).toEqual([]);
});

test('an export says when it was not taken, waits while the collector is busy, and shows no key', async () => {
  const team = await stage({});
  await team.run({ sandbox: 'off' });

  await collect(team, (response) => response.end('{"partialSuccess":{"rejectedSpans":"2"}}'));
  await expect(exportFrom(team)).rejects.toThrow('rejected 2');
  await collect(team, (response) => response.setHeader('content-type', 'text/html').end('<html>'));
  await expect(exportFrom(team)).rejects.toThrow('a web page');
  await collect(team, () => {});
  await expect(exportFrom(team, { OTEL_EXPORTER_OTLP_TIMEOUT: '20' })).rejects.toThrow('in time');
  await expect(
    exportFrom(team, { OTEL_EXPORTER_OTLP_HEADERS: 'Authorization: Bearer hunter2' }),
  ).rejects.toThrow(/^(?!.*hunter2).*name=value/);

  const busy = await collect(team, (response, count) =>
    response.writeHead(count === 1 ? 429 : 200, { 'retry-after': '0.01' }).end(),
  );
  const address = team.env.OTEL_EXPORTER_OTLP_ENDPOINT.replace('//', '//me:p%40ss@');
  await exportFrom(team, { OTEL_EXPORTER_OTLP_ENDPOINT: `${address}otlp?team=blue` });
  expect(busy.requests).toMatchObject([
    {},
    { url: '/otlp/v1/traces?team=blue', headers: { authorization: `Basic ${btoa('me:p@ss')}` } },
  ]);
});

test("a batch's last check of its files is a span, which fails if one has broken", () => {
  const fold = new Spans('run', false);
  const effect = { kind: 'merge.recheck', commit: 'abc' };
  const notices = [{ type: 'check_finished', passed: false }];

  fold.apply({ seq: 1, time: 10, live: true, effects: { queue: { effect } } });
  expect(
    fold.apply({ seq: 2, time: 30, live: true, effects: { queue: null }, notices }),
  ).toMatchObject([
    {
      ...{ name: 'check', start: 10, end: 30 },
      attributes: { 'vcs.ref.head.revision': 'abc', 'error.type': 'check_failed' },
    },
  ]);
});

/** A tracer on a journal in which each record ends one check and begins the next. */
function traceChecks(length, { env }, hasAPast = false) {
  const records = Array.from({ length }, (_, at) => ({
    ...{ seq: at + 1, time: at, clock: at, live: true },
    effects: { queue: { effect: { kind: 'merge.check', commit: `${at}`, tasks: null } } },
  }));
  const store = {
    async *read() {
      yield records;
    },
  };
  const warnings = [];
  const run = { id: 'large', directory: tempDir(), store, hasAPast };
  const tracer = traceRun(run, env, (warning) => warnings.push(warning));
  onTestFinished(() => tracer.close());
  return { records, tracer, warnings };
}

test('a large run outlasts a collector that lags, in small requests, and a refused one holds up no other', async () => {
  const place = { env: {} };
  const held = [];
  const collector = await collect(place, (response, count) =>
    count === 1 ? held.push(response) : response.end(),
  );

  const { records, tracer, warnings } = traceChecks(12_000, place);

  for (const record of records.slice(0, 2)) tracer.record(record);
  await until(() => held.length === 1);
  for (const record of records.slice(2)) tracer.record(record);
  held[0].writeHead(400).end();

  await until(() => collector.text().includes('"11998"'));
  const commits = collector.spans().map(({ attributes }) => attributes['vcs.ref.head.revision']);
  expect(commits).toEqual(records.slice(0, -1).map(({ time }) => `${time}`));
  expect(Math.max(...collector.requests.map(({ text }) => text.length))).toBeLessThan(2 ** 20);
  expect(warnings).toEqual([expect.stringContaining('status 400')]);
});

test('a slow collector is given up once the run has ended, however much is unsent', async () => {
  const place = { env: {} };
  const collector = await collect(place, (response) => setTimeout(() => response.end(), 1_000));
  const { tracer, warnings } = traceChecks(20_000, place, true);
  tracer.close();

  await until(() => warnings.length > 0);
  expect(warnings).toEqual([expect.stringContaining('partitur trace large')]);
  expect(collector.spans().length).toBeLessThan(19_999);
});
