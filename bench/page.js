// Measures the web page on a large run: `npm run build && node bench/page.js DIRECTORY`.
// The run is real, with a scripted model. It is made in DIRECTORY once, and used again after that.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { openRun, resumeRun, startRun } from '../dist/index.js';
import { complete, read, scriptedTeam, send, startScriptedModel, write } from '../dist/testing.js';
import { withPage } from './support/page.js';

const MEMBERS = 32;
const TASKS = 1_000;
const COMMITS = 100_000;
const LIVE_MS = 4_000;

const directory = resolve(process.argv[2] ?? 'page-bench');
const cwd = join(directory, 'repo');
const env = { PATH: process.env.PATH, HOME: directory, PARTITUR_HOME: join(directory, 'state') };

function taskOf(number) {
  const reads = Array.from({ length: 4 }, () => Array.from({ length: 28 }, () => read('a.txt')));
  const writes = number % 25 === 0;
  const extra = writes ? [write(`${number}.txt`, 'Done.\n'), send('m1', 'Merging now.')] : [];

  return {
    read_only: !writes,
    blocked_by: [number - 50, number - 53].filter((other) => other >= 0).map((id) => `t${id}`),
    script: [...reads, [...extra, complete()]],
  };
}

const model = await startScriptedModel(
  scriptedTeam({
    members: Array.from({ length: MEMBERS - 1 }, (_, n) => ({
      name: `m${n + 1}`,
      fresh_context: true,
    })),
    tasks: Object.fromEntries(Array.from({ length: TASKS }, (_, n) => [`t${n}`, taskOf(n)])),
    proposal: { budget_usd: 1_000 },
  }),
);
const options = { cwd, env: { ...env, ...model.env } };

/** Leaves the run unfinished, so that the page can be measured while it goes on. */
async function makeRun() {
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'a.txt'), 'A line of text.\n'.repeat(10));

  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@localhost'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) {
    execFileSync('git', [...identity, ...args], { cwd, env, stdio: 'ignore' });
  }

  const config = { team: MEMBERS, budget: 1_000, concurrency: MEMBERS };
  const run = await startRun({ ...options, goal: 'Work through a large board.', config });
  run.on('commit', ({ seq }) => seq === COMMITS && run.leave());
  await run.ended;
}

function summary(times) {
  const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))];
  return `median ${at(0.5).toFixed(0)} ms, 95th percentile ${at(0.95).toFixed(0)} ms`;
}

/** From each key press to the frame that shows its result. */
function timeKeys(page, keys) {
  return page.evaluate(async (keys) => {
    const times = [];
    for (const key of keys) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
      await new Promise((done) => setTimeout(done));
      times.push(performance.now() - start);
    }
    return times;
  }, keys);
}

/** Also gives the processor time of the page's thread, which other load on the machine spares. */
async function scrub(page, key) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });

  const times = await timeKeys(page, Array(45).fill(key));
  const { metrics } = await session.send('Performance.getMetrics');
  await session.detach();

  const busyMs = metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  return `${summary(times)}, processor ${(busyMs / times.length).toFixed(0)} ms`;
}

function timeFrames(page) {
  return page.evaluate(async (ms) => {
    const times = [];
    for (let last = performance.now(), end = last + ms; last < end; last += times.at(-1)) {
      await new Promise(requestAnimationFrame);
      times.push(performance.now() - last);
    }
    return times;
  }, LIVE_MS);
}

async function measure(page, load) {
  const commits = async () => Number(await page.getByRole('slider').getAttribute('aria-valuemax'));

  const start = performance.now();
  await load();
  console.log(
    `Load: ${((performance.now() - start) / 1000).toFixed(1)} s, ${await commits()} commits`,
  );

  for (const [view, key] of Object.entries({ charts: '1', tasks: '2' })) {
    await timeKeys(page, [key, 'End']);
    console.log(`Jump, ${view}: ${await scrub(page, ',')}`);
    console.log(`Step, ${view}: ${await scrub(page, 'ArrowRight')}`);
  }

  await timeKeys(page, ['1', 'End']);
  const run = await resumeRun(options);
  const before = await commits();
  const frames = await timeFrames(page);
  const rate = Math.round((((await commits()) - before) * 1000) / LIVE_MS);
  console.log(`Between frames, live at ${rate} commits a second: ${summary(frames)}`);

  await run.leave();
}

if (!existsSync(cwd)) await makeRun();
const { members, tasks } = await (await openRun(options)).glance();
console.log(`${members.length} members, ${tasks.length} tasks`);

await withPage({ cwd, env }, measure).finally(model.close);
