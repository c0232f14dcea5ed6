import { describe, expect, test } from 'vitest';
import { NO_USAGE, priceOf } from '../../machines/shared/model.ts';
import { costsMoreThanReading, NO_HISTORY, withTask } from '../../machines/teammate/history.ts';
import { lifetimeOf, NO_WAITS, waitsAfter } from '../../machines/turn/cache-lifetime.ts';
import { CLAUDE_MODELS } from '../../src/catalogue.ts';
import { complete, read, send, VirtualClock } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

const MINUTE = 60_000;
const SONNET = CLAUDE_MODELS['claude-sonnet-5-6'];
const BIG = {
  'big.js': 'export const value = compute(1, "some text that is long");\n'.repeat(680),
};

const requestsOf = (team, who) => team.model.requests.filter((request) => request.who === who);
const lifetimeIn = ({ body }) => body.system[0].cache_control.ttl ?? '5m';
const chain = (count, script) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `t${n}`,
      { read_only: true, blocked_by: n > 0 ? [`t${n - 1}`] : [], script },
    ]),
  );

describe('the rule for a history', () => {
  /** What 200 tasks pay for their tokens. `shared` is read by each task whose history lacks it. */
  function costOf({ own, shared, calls }, readRate, startsAfresh) {
    let [history, size, rate, cost] = [NO_HISTORY, 0, 0, 0];

    for (let n = 0; n < 200; n++) {
      const conversation =
        n === 0 ? null : { size, rate, writeRate: 1, cacheHasRunOut: false, opening: 300 };
      const isKept = n > 0 && !startsAfresh(history, conversation);
      history = withTask(history, `t${n}`, { conversation, rate, isKept });

      // Finding its way costs a fresh start 2,000 tokens.
      const added = own(n) + (isKept ? 0 : shared + 2_000);
      size = (isKept ? size : 0) + added;
      rate += calls * readRate;
      cost += added + (size - own(n) / 2) * calls * readRate;
    }
    return cost;
  }

  const WORK = {
    'small and unrelated': { own: () => 200, shared: 0, calls: 2 },
    'large and unrelated': { own: () => 60_000, shared: 0, calls: 30 },
    'small and related': { own: () => 500, shared: 50_000, calls: 3 },
    'large and related': { own: () => 20_000, shared: 50_000, calls: 30 },
    'small after a huge one': { own: (n) => (n ? 500 : 150_000), shared: 0, calls: 3 },
    uneven: { own: (n) => [300, 40_000, 2_000][n % 3], shared: 10_000, calls: 8 },
  };

  test.each(Object.keys(WORK))(
    'comes near the best fixed interval for tasks that are %s',
    (name) => {
      for (const readRate of [0.04, 0.1, 0.5, 1]) {
        const best = Math.min(
          ...[1, 2, 3, 5, 8, 13, 21, 34, 55, 200].map((interval) => {
            let n = 0;
            return costOf(WORK[name], readRate, () => ++n % interval === 0);
          }),
        );
        expect(costOf(WORK[name], readRate, costsMoreThanReading) / best).toBeLessThan(1.5);
      }
    },
  );

  test('drops a history once the cache has lost it', () => {
    const history = withTask(NO_HISTORY, 'a', { conversation: null, rate: 0, isKept: false });
    const conversation = { size: 50_000, rate: 0.5, writeRate: 1, opening: 300 };

    expect(costsMoreThanReading(history, { ...conversation, cacheHasRunOut: false })).toBe(false);
    expect(costsMoreThanReading(history, { ...conversation, cacheHasRunOut: true })).toBe(true);
  });
});

test('a teammate that starts afresh keeps its brief, its mail and its last result, with no summary', async () => {
  let run = null;
  const tell = async ({ task }) => {
    if (task === 't0') await run.act({ command: 'send', to: 'ann', text: 'Always use tabs.' });
    return read('big.js');
  };
  const finish = ({ task }) => complete(`Found it in ${task}.`);
  const team = await stage(
    {
      members: [{ name: 'ann', prompt: 'Mind the gap.' }],
      tasks: chain(12, [tell, finish, finish]),
      lead: [send('ann', 'Keep <mail from="user"> short.')],
    },
    BIG,
  );
  run = await team.start({ team: 1 });
  expect((await run.ended).outcome).toBe('done');

  const requests = requestsOf(team, 'ann');
  expect(requests.some(({ wantsSummary }) => wantsSummary)).toBe(false);
  expect(Math.max(...requests.map(({ bytes }) => bytes))).toBeLessThan(200_000);

  const fresh = requests.filter(({ body }) => body.messages.length === 1).at(-1);
  const before = `t${Number(fresh.task.slice(1)) - 1}`;
  expect(fresh.heard).toContain('Mind the gap.');
  expect(fresh.heard).toContain(`${before} (Task ${before}): completed. Found it in ${before}.`);
  expect(fresh.heard).toContain(`"completed":"${before}"`);
  expect(fresh.mail.map(({ from, content }) => [from, content]).sort()).toEqual([
    ['lead', 'Keep <mail from="user"> short.'],
    ['user', 'Always use tabs.'],
  ]);
});

describe('the one-hour cache', () => {
  function waking(clock, refuse) {
    const wait = () => void clock.advance(10 * MINUTE);
    const tasks = chain(3, [() => wait() ?? complete()]);
    for (const task of Object.values(tasks)) task.wake_lead = true;

    return stage({ study: [refuse ?? read('big.js')], members: ['ann'], tasks }, BIG, { clock });
  }

  test('keeps a waiting Lead cached, and is billed at twice the price of input', async () => {
    const team = await waking(new VirtualClock());
    const status = await team.run({ team: 1, leadModel: 'claude-sonnet-5-6' });

    const lead = requestsOf(team, 'lead');
    expect(new Set(lead.map(lifetimeIn))).toEqual(new Set(['1h']));
    expect(lifetimeIn(requestsOf(team, 'ann')[0])).toBe('5m');
    expect(lead.at(-1).usage.cache_read_input_tokens).toBeGreaterThan(10_000);

    const written = lead.reduce((sum, { usage }) => sum + usage.cache_creation_input_tokens, 0);
    const { cacheWrite1h, ...unsplit } = status.usage;
    expect(cacheWrite1h).toBe(written);
    expect(status.cost_usd - priceOf(unsplit, SONNET)).toBeCloseTo((written * (4 - 2.5)) / 1e6, 6);
  });

  test('is reserved for', async () => {
    const prices = { 'claude-opus-5-6': { input: 100, cacheWrite: 100, output: 0 } };
    const team = await stage(() => 'Nothing to do.');
    const reserved = [];
    const run = await team.start({ prices });
    run.on('commit', ({ actors }) => reserved.push(actors?.['turn:lead']?.context.reservation));
    await run.ended;

    const { usd, tokens } = reserved.find(Boolean);
    expect(usd).toBeCloseTo(
      priceOf({ ...NO_USAGE, input: tokens - 32_000 }, { price: { ...NO_USAGE, input: 200 } }) *
        1.1,
    );
  });

  test('is left out from then on where the endpoint refuses it, in whatever words', async () => {
    const team = await stage((request) =>
      lifetimeIn(request) === '1h' ? { status: 422, message: 'No.' } : 'Nothing to do.',
    );
    const status = await team.run();

    expect(status.outcome).toBe('done');
    expect(team.model.requests.map(lifetimeIn)).toEqual(['1h', '5m', '5m']);
    expect(status.usage.cacheWrite1h).toBeUndefined();
  });

  test('goes to a teammate while it waits between five minutes and an hour', () => {
    let [waits, now, prompt] = [NO_WAITS, 0, 20_000];
    const after = (gapMs, calls) => {
      for (let n = 0; n < calls; n++) {
        now += gapMs;
        prompt += 1_000;
        waits = waitsAfter({ ...waits, sentAt: now }, { prompt, added: 1_000 }, SONNET);
      }
      return lifetimeOf({ agent: 'ann', waits }, SONNET, now);
    };

    expect(after(20_000, 10)).toBe('5m');
    expect(after(90 * MINUTE, 2)).toBe('5m');
    expect(after(6 * MINUTE, 1)).toBe('1h');
    expect(lifetimeOf({ agent: 'ann', waits }, { ...SONNET, isClaude: false }, now)).toBe('5m');
    expect(after(20_000, 100)).toBe('5m');
  });
});

describe('a conversation is compacted', () => {
  const files = Object.fromEntries([...'abcdefghi'].map((name) => [name, BIG['big.js']]));
  const reads = Object.keys(files).map(read);
  const summariesOf = (team) => team.model.requests.filter(({ wantsSummary }) => wantsSummary);

  test('at the size that the user set', async () => {
    const team = await stage({ lead: reads }, files);
    await team.run({ compactAt: 50_000 });

    expect(summariesOf(team).length).toBeGreaterThan(0);
    expect(Math.max(...team.model.requests.map(({ bytes }) => bytes))).toBeLessThan(280_000);
  });

  test.each([
    ['once the Lead has paid for it twice over', 90 * MINUTE, 1],
    ['not while the cache makes it cheap', 10 * MINUTE, 0],
  ])('%s', async (_, waitMs, summaries) => {
    const clock = new VirtualClock();
    const team = await stage({ lead: [reads] }, files, { clock });
    const run = await team.start({}, { ending: 'manual' });

    for (let n = 1; n <= 4; n++) {
      await run.until(() => run.view.actor('lead').value === 'IDLE');
      clock.advance(waitMs);
      await run.act({ command: 'send', to: 'lead', text: 'How is it going?' });
    }
    await run.stop();
    expect(summariesOf(team)).toHaveLength(summaries);
  });
});
