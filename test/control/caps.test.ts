import { expect, test } from 'vitest';
import { exitCodeOf } from '../../src/index.ts';
import { call, complete, inTurn, read } from '../../src/testing/index.ts';
import { commitsOf, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const NAMES = ['a', 'b', 'c', 'd'];

/** Four teammates who use all the output that they are allowed, for ever. */
function spendthrifts(proposal) {
  const script = ({ step, body }) => ({
    content: [call('read_file', { path: 'README.md', limit: step + 1 })],
    outputTokens: body.max_tokens,
  });
  return {
    members: NAMES.map((name) => `m-${name}`),
    tasks: Object.fromEntries(NAMES.map((id) => [id, { read_only: true, script }])),
    proposal,
  };
}

/** Dollars by the server's own count, at list prices. */
function billed(requests) {
  const prices = ({ who }) => (who === 'lead' ? [4, 5, 8, 0.2, 20] : [2, 2.5, 4, 0.1, 10]);
  const micros = requests.flatMap((request) => {
    const { input_tokens, cache_creation, cache_read_input_tokens, output_tokens } = request.usage;
    const counts = [
      input_tokens,
      cache_creation.ephemeral_5m_input_tokens,
      cache_creation.ephemeral_1h_input_tokens,
      cache_read_input_tokens,
      output_tokens,
    ];
    return counts.map((count, kind) => count * prices(request)[kind]);
  });
  return micros.reduce((sum, part) => sum + part, 0) / 1e6;
}

test('guarantee 18: the budget holds across restarts, and can be raised', async () => {
  const team = await stage(spendthrifts());

  const paused = await team.run({ team: 4, budget: 3 });
  expect([paused.pause.reason, exitCodeOf(paused)]).toEqual(['budget', 4]);
  expect(paused.cost_usd).toBeCloseTo(billed(team.model.requests), 6);
  expect(paused.cost_usd).toBeGreaterThan(2);
  expect(paused.cost_usd).toBeLessThanOrEqual(3);

  expect((await (await team.resume()).ended).cost_usd).toBe(paused.cost_usd);

  await (await team.resume({ budget: 5 })).ended;
  expect(billed(team.model.requests)).toBeGreaterThan(4);
  expect(billed(team.model.requests)).toBeLessThanOrEqual(5);
});

test("guarantees 1 and 18: a team stays within its approval's budget, and no proposal raises the run's", async () => {
  const team = await stage(spendthrifts({ budget_usd: 1.5 }));
  const byTeam = () => billed(team.model.requests.filter(({ who }) => who !== 'lead'));

  expect((await team.run({ team: 4 })).pause.reason).toBe('team_budget');
  expect(byTeam()).toBeLessThanOrEqual(1.5);

  const resumed = await (await team.resume({ teamBudget: 100, budget: 3 })).ended;
  expect(resumed.pause.reason).toBe('budget');
  expect(byTeam()).toBeGreaterThan(1.5);
});

test('guarantee 18: a model with no known price runs under a token cap, at a cost that is unknown', async () => {
  const team = await stage(spendthrifts());
  const status = await team.run({ team: 4, model: 'home-made', maxTokens: 300_000 });

  const tokens = Object.values(status.usage).reduce((sum, count) => sum + count);
  expect(status).toMatchObject({ cost_usd: null, pause: { reason: 'tokens' } });
  expect(tokens).toBeGreaterThan(200_000);
  expect(tokens).toBeLessThanOrEqual(300_000);
});

test('a configured price puts an unknown model under the budget', async () => {
  const team = await stage(spendthrifts());
  const prices = { 'home-made': { input: 1, output: 20 } };
  const status = await team.run({ team: 4, model: 'home-made', prices, budget: 3 });

  expect(status.pause.reason).toBe('budget');
  expect(status.cost_usd).toBeGreaterThan(2);
});

test('guarantee 18: no more calls are in flight than the cap allows', async () => {
  // No teammate is answered until two have asked, so the cap is reached.
  const asked = new Set();
  const line =
    (answer) =>
    async ({ who }) => {
      asked.add(who);
      await until(() => asked.size >= 2);
      return answer;
    };
  const script = [line(read('README.md')), line(read('README.md')), line(complete())];
  const team = await stage({
    ...spendthrifts(),
    tasks: Object.fromEntries(NAMES.map((id) => [id, { read_only: true, script }])),
  });
  await team.run({ team: 4, concurrency: 2 });

  const ledgers = (await commitsOf(await team.open())).flatMap(
    ({ actors }) => actors?.limiter?.context.ledger ?? [],
  );
  expect(Math.max(...ledgers.map(({ inFlight }) => inFlight))).toBe(2);
});

test('guarantee 18: time that is used up stays used up until the cap is raised', async () => {
  let isStuck = true;
  const team = await stage({ lead: () => (isStuck ? never() : 'Done.') });

  const paused = await team.run({ timeout: '1s' });
  expect([paused.pause.reason, exitCodeOf(paused)]).toEqual(['timeout', 4]);

  isStuck = false;
  const calls = team.model.requests.length;
  expect((await (await team.resume()).ended).pause.reason).toBe('timeout');
  expect(team.model.requests).toHaveLength(calls);
  expect((await (await team.resume({ timeout: '1h' })).ended).outcome).toBe('done');
});

test('one 429 holds the whole team, and the wait is visible', async () => {
  const limited = { status: 429, headers: { 'retry-after': '120' } };
  const held = () => until(() => team.events('waiting')[0]).then(() => read('README.md'));
  const team = await stage({
    members: [
      { name: 'ann', task_id: 'a' },
      { name: 'bob', task_id: 'b' },
    ],
    tasks: {
      a: {
        read_only: true,
        script: [
          read('README.md'),
          inTurn(() => until(() => requestsOf(team, 'bob')[1]).then(() => limited), complete()),
        ],
      },
      b: { read_only: true, script: [read('README.md'), held, complete()] },
    },
  });
  const run = await team.start({ team: 2 });
  await until(
    () => team.events('waiting')[0] && run.status().members[2].activity === 'in line for the model',
  );

  const [{ time, until: end }] = team.events('waiting');
  expect(Date.parse(end) - Date.parse(time)).toBe(120_000);
  expect(run.status().members[1].waiting.until).toBe(end);
  expect(requestsOf(team, 'bob')).toHaveLength(2);
});

test('a wait that is longer than the limit becomes a pause', async () => {
  const team = await stage({
    lead: inTurn({ status: 429, headers: { 'retry-after': '18000' } }, 'Done.'),
  });

  const paused = await team.run();
  expect([paused.pause.reason, exitCodeOf(paused)]).toEqual(['outage', 3]);
  expect((await (await team.resume()).ended).outcome).toBe('done');
});
