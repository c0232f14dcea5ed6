// Takes the README's picture of the demo: `npm run build && node scripts/picture.js [FILE]`.
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { openRun, startDemo } from '../dist/index.js';
import { servePage } from '../dist/web.js';

const path = process.argv[2] ?? 'docs/images/page.png';

/** Slow enough for model calls to show on the timeline. */
const PACE_MS = 700;

async function photograph(url, seq) {
  const browser = await chromium.launch({
    executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    env: { PATH: process.env.PATH },
  });

  try {
    const page = await browser.newPage({
      viewport: { width: 1440, height: 900 },
      deviceScaleFactor: 1.5,
      colorScheme: 'light',
      reducedMotion: 'reduce',
    });
    await page.goto(url);
    await page.getByRole('tab', { name: 'Charts' }).click();

    for (const key of ['Home', ...Array(seq - 1).fill('ArrowRight')])
      await page.keyboard.press(key);
    await page.mouse.move(0, 0);
    await page.screenshot({ path });
  } finally {
    await browser.close();
  }
}

const home = await mkdtemp(join(tmpdir(), 'partitur-picture-'));
const env = { PATH: process.env.PATH, HOME: home, PARTITUR_HOME: home };

try {
  // The first merge that frees other tasks: members leave WORK, mail goes out, and work goes on.
  const events = [];
  const demo = await startDemo({ env, paceMs: PACE_MS, onEvent: (event) => events.push(event) });
  await demo.ended;

  const merges = events.filter(({ type }) => type === 'task_result').map(({ seq }) => seq);
  const { seq } = events.find(({ type, seq }) => type === 'task_started' && merges.includes(seq));

  const server = await servePage({
    run: await openRun({ cwd: demo.location.repository.root, env }),
  });
  await photograph(server.url, seq).finally(() => server.close());
  console.log(`Wrote ${path}.`);
} finally {
  await rm(home, { recursive: true, force: true });
}
