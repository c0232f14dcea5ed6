import { expect, test } from 'vitest';
import { stage } from '../support/team.ts';

/** A reply that writes 4,000 bytes and reads a new file, with the usage that its server reports. */
function reply({ step }, usage) {
  const block = { type: 'tool_use', name: 'read_file', input: { path: `${step}.txt` } };
  const events = [
    { type: 'message_start', message: { usage } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { text: 'word '.repeat(800) } },
    { type: 'content_block_stop', index: 0 },
    { type: 'content_block_start', index: 1, content_block: block },
    { type: 'content_block_stop', index: 1 },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
  ];
  return {
    sse: events.map((one) => `event: ${one.type}\ndata: ${JSON.stringify(one)}\n\n`).join(''),
  };
}

async function leadReports(usage, price, budget) {
  const team = await stage((request) => (request.step < 20 ? reply(request, usage) : 'Done.'));
  const prices = { house: { ...price, maxOutput: 1_000 } };
  const status = await team.run({ leadModel: 'house', prices, budget });
  return { status, calls: team.model.requests.length };
}

test.each([
  ['input', { input_tokens: 0, output_tokens: 1_000 }, { input: 100, output: 0 }],
  ['output', { input_tokens: 900, output_tokens: 1 }, { input: 0, output: 1_000 }],
])('guarantee 29: the budget holds when a server reports no %s', async (_, usage, price) => {
  const { status, calls } = await leadReports(usage, price, 5);

  expect(status.pause?.reason).toBe('budget');
  expect(calls).toBeLessThanOrEqual(7);
  expect(status.unconfirmed_usd).toBeGreaterThan(calls / 2);
});

test.each([
  ['us', 2.2],
  ['global', 2],
])('guarantee 29: inference in the region "%s" is billed at its price', async (geo, usd) => {
  const usage = { input_tokens: 900, output_tokens: 1_000, inference_geo: geo };
  const { status, calls } = await leadReports(usage, { input: 0, output: 1_000 }, 3);

  expect([calls, status.cost_usd]).toEqual([2, usd]);
});

test('guarantee 18: the first call allows for US-only pricing, which only its reply shows', async () => {
  const usage = { input_tokens: 900, output_tokens: 1_000, inference_geo: 'us' };
  const { status } = await leadReports(usage, { input: 0, output: 1_000 }, 1.05);

  expect(status).toMatchObject({ pause: { reason: 'budget' }, cost_usd: 0 });
});

test('guarantee 18: a prompt is reserved for where writing to the cache is priced at nothing', async () => {
  const usage = { input_tokens: 2_000, output_tokens: 1_000 };
  const price = { input: 1_000, cacheWrite: 0, output: 0 };
  const { status } = await leadReports(usage, price, 1);

  expect(status).toMatchObject({ pause: { reason: 'budget' }, cost_usd: 0 });
});
