import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tokensOf } from '../../machines/shared/model.ts';
import { resumeRun, startRun } from '../../src/index.ts';
import { createRepo } from '../support/repo.ts';
import { startLlama, WINDOW } from './server.ts';

/** A tiny model fails most work. What is tested is that a run with it stays sound and honest. */

const TASK = 'Call write_file to create the file hello.txt with the content "hello".';
const CHECK = 'grep -qi hello hello.txt';
const ROUTES = { '/v1/messages': 'smol', '/v1/chat/completions': 'openai-chat:smol' };

let llama: Awaited<ReturnType<typeof startLlama>>;
beforeAll(async () => {
  llama = await startLlama();
});
afterAll(() => llama?.close());

function stageOn(model: string, limits: object, files = undefined) {
  llama.exchanges.length = 0;
  const repo = createRepo(files);
  const env = {
    ...repo.env,
    ...{ ANTHROPIC_BASE_URL: llama.url, ANTHROPIC_API_KEY: 'none' },
    ...{ OPENAI_BASE_URL: `${llama.url}/v1` },
  };
  const events = [];
  const place = { cwd: repo.root, env, onEvent: (event) => events.push(event) };
  const settings = {
    ...{ model, leadModel: model, concurrency: 1, idleTimeout: '30m', maxWait: '5s' },
    prices: { [model]: { input: 1, cacheRead: 1, cacheWrite: 1, output: 1, ...limits } },
  };

  async function ended(starting) {
    const run = await starting;
    onTestFinished(() => run.leave().catch(() => {}));
    const status = await run.ended;

    const told = events.filter(({ type }) =>
      /^(tool_|task_|run_p|run_f|waiting|compacted)/.test(type),
    );
    const answers = llama.exchanges.map(({ status }) => status).join(' ');
    console.log([`${model}: ${answers}`, ...told.map((one) => JSON.stringify(one))].join('\n'));
    return status;
  }

  return {
    repo,
    calls: () => events.filter(({ type }) => type === 'model_call'),
    start: (config, options) =>
      ended(startRun({ ...place, ...options, config: { ...settings, ...config } })),
    resume: (config) => ended(resumeRun({ ...place, config })),
  };
}

/** Prompt and reply tokens, as the server itself gave them in either format. */
function reportedTokens(): number {
  const counts = llama.exchanges.flatMap(({ answer }) =>
    ['prompt', 'completion', 'input', 'cache_read_input', 'output'].map((name) => {
      const all = [...answer.matchAll(new RegExp(`"${name}_tokens":(\\d+)`, 'g'))];
      return Number(all.at(-1)?.[1] ?? 0);
    }),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

const ONE_TASK = {
  lead: 'program',
  ending: 'automatic',
  tasks: [{ id: 'hello', subject: 'Write hello.txt', description: TASK, check: CHECK }],
  teammates: [{ name: 'ann', role: 'developer', prompt: 'Do your task.', task_id: 'hello' }],
};

test.for(Object.entries(ROUTES))('a teammate works through %s', async ([route, model]) => {
  const { repo, start, resume, calls } = stageOn(model, { window: WINDOW, maxOutput: 128 });

  // At a dollar a million tokens, this is too little for the first call's worst case.
  expect((await start({ budget: 0.001 }, ONE_TASK)).pause).toMatchObject({ reason: 'budget' });
  expect(llama.exchanges).toEqual([]);

  const status = await resume({ budget: 0.06 });
  const tokens = calls().reduce((sum, { usage }) => sum + tokensOf(usage), 0);

  expect(llama.exchanges.length).toBeGreaterThan(1);
  for (const exchange of llama.exchanges)
    expect(exchange).toMatchObject({ path: route, status: 200 });
  expect(tokens).toBe(reportedTokens());
  expect(status.cost_usd).toBeCloseTo(tokens / 1e6, 8);
  expect(status.cost_usd + status.unconfirmed_usd).toBeLessThanOrEqual(0.06);

  const isDone = repo.git('ls-tree', '--name-only', status.branch).includes('hello.txt');
  expect(status.outcome === 'done').toBe(isDone);
  expect(status.outcome ?? status.pause.reason).toMatch(/^(done|failed|partial|budget|stalled)$/);
});

test('a Lead stays under the token cap, and the run is done only if its check passes', async () => {
  const { start, calls } = stageOn('openai-chat:smol', { window: WINDOW, maxOutput: 96 });
  const status = await start({ team: 1, check: CHECK, maxTokens: 40_000 }, { goal: TASK });
  const tokens = calls().reduce((sum, { usage }) => sum + tokensOf(usage), 0);

  expect(new Set(llama.exchanges.map((one) => one.status))).toEqual(new Set([200]));
  expect(tokens).toBe(reportedTokens());
  expect(tokens).toBeLessThanOrEqual(40_000);
  expect(status.outcome === 'done').toBe(status.check_result === 'green');
});

test.for(Object.entries(ROUTES))(
  'a prompt beyond the window is met through %s',
  async ([, model]) => {
    const { start } = stageOn(model, { maxOutput: 128 }, { 'AGENTS.md': '7 1 9 '.repeat(3000) });
    const status = await start({ budget: 1 }, ONE_TASK);

    expect(llama.exchanges[0]).toMatchObject({ status: 400 });
    expect(llama.exchanges.length).toBeLessThan(10);
    expect(status).toMatchObject({
      cost_usd: 0,
      pause: { message: expect.stringContaining('8192') },
    });
  },
);
