import { spawnSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.ts';
import { until } from '../support/script.ts';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => spawnSync('which', [name], { encoding: 'utf8' }).stdout?.trim())
  .find(Boolean);

/** The URL that a started command prints. */
export function urlOf({ output }, stream = 'stdout') {
  return until(() => /http:\/\/127\.0\.0\.1:\d+\/#[\w-]+(?=\s)/.exec(output[stream])?.[0]);
}

/** Waits until what `read` gives passes the matcher that follows. */
export function eventually(read) {
  return expect.poll(read, { timeout: 30_000, interval: 25 });
}

/** One Chromium for a file of tests. */
export function useChromium(what) {
  let launching = null;
  afterAll(async () => (await launching)?.close());

  /**
   * Opens a page. The test fails if the page throws, breaks its own policy, or asks for anything
   * from another origin. Such a request is never sent.
   */
  async function open(url, { init, ...options } = {}) {
    launching ??= chromium.launch({ executablePath, env: { PATH: process.env.PATH } });
    const context = await (await launching).newContext({
      viewport: { width: 1440, height: 900 },
      reducedMotion: 'reduce',
      ...options,
    });

    const faults = [];
    await context.route(
      ({ origin }) => origin !== new URL(url).origin,
      (route) => {
        faults.push(route.request().url());
        return route.abort();
      },
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });

    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security/.test(line.text()) && faults.push(line.text()));
    if (init) await page.addInitScript(init);

    await page.goto(url);
    return page;
  }

  return { open, isPresent: needs(what, Boolean(executablePath), 'Install Chromium on PATH.') };
}

/** The states and events that are lit on the chart. */
export function lit(page) {
  return page.evaluate(() => ({
    states: [...document.querySelectorAll('.statechart .active')].map((g) => g.dataset.state),
    events: [...document.querySelectorAll('.statechart .taken')].map((g) => g.dataset.event),
  }));
}

export async function playhead(page) {
  return Number(await page.getByRole('slider').getAttribute('aria-valuenow'));
}

export async function commitsOf(run) {
  const all = [];
  for await (const commits of run.commits()) all.push(...commits);
  return all;
}
