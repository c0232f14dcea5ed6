import { cpSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished, test } from 'vitest';
import { DEMO_GOAL, DEMO_SETTINGS } from '../../src/demo/script.ts';
import { startRun } from '../../src/index.ts';
import { complete, write } from '../../src/testing/index.ts';
import { startDemoMock } from '../support/aimock.ts';
import { createRepo } from '../support/repo.ts';
import { stage } from '../support/team.ts';

const ONE_TASK = {
  members: ['alice'],
  tasks: { a: { script: [[write('a.txt', 'a\n'), complete()]] } },
};

test("the demo's job runs against aimock, a server that others wrote", async () => {
  const mock = await startDemoMock();

  const repo = createRepo(null);
  cpSync('fixtures/demo/project', repo.root, { recursive: true });
  repo.commit({});

  const env = { ...repo.env, ANTHROPIC_API_KEY: 'none', ANTHROPIC_BASE_URL: mock.url };
  const config = { ...DEMO_SETTINGS, maxWait: '1s' };
  const run = await startRun({ cwd: repo.root, env, goal: DEMO_GOAL, config });
  onTestFinished(() => run.leave());
  const status = await run.ended;

  expect(status).toMatchObject({ outcome: 'done', check_result: 'green' });
  expect(status.tasks.map(({ state }) => state)).toEqual(Array(6).fill('completed'));
  expect(repo.git('show', `${status.branch}:src/run.js`)).toContain('agenda');
});

test('a client of the SDK family carries every call, and no key is needed beside it', async () => {
  const { run, model, env } = await stage(ONE_TASK);
  const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseURL, ...keyless } = env;

  let sent = 0;
  const counted = (...request) => {
    sent++;
    return fetch(...request);
  };
  const client = new Anthropic({ apiKey, baseURL, fetch: counted });

  expect(await run({ team: 1 }, { client, env: keyless })).toMatchObject({ outcome: 'done' });
  expect(sent).toBe(model.requests.length);
});

test("a server's own model is billed at the prices given, and has no cost without them", async () => {
  const local = { team: 1, model: 'local', leadModel: 'local' };
  const flat = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 };

  const priced = await stage(ONE_TASK);
  const { cost_usd } = await priced.run({ ...local, prices: { local: flat } });
  const tokens = priced.model.requests
    .flatMap(({ usage }) => Object.values(usage).filter(Number.isInteger))
    .reduce((sum, count) => sum + count);

  expect(cost_usd).toBeCloseTo(tokens / 1e6, 6);
  expect(await (await stage(ONE_TASK)).run(local)).toMatchObject({
    outcome: 'done',
    cost_usd: null,
  });
});
