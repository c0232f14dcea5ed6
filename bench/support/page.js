import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chromium } from 'playwright-core';
import { timeEach } from './growth.js';
import { PARTITUR } from './scratch.js';

/** Gives `use` an empty tab, and a function that loads the latest run's page into it. */
export async function withPage({ cwd, env }, use) {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath });
  const server = spawn(process.execPath, [PARTITUR, 'ui'], { cwd, env });

  try {
    const url = String((await once(server.stdout, 'data'))[0]).trim();
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(300_000);

    return await use(page, async () => {
      await page.goto(url);
      await page.locator('.timeline').waitFor();
    });
  } finally {
    server.kill();
    await browser.close();
  }
}

/** Each view's key, and what is there once it is drawn. */
const VIEWS = {
  Charts: ['1', 'svg'],
  Tasks: ['2', '*'],
  Changes: ['3', '.diff li'],
  Checks: ['4', '.output'],
  Spend: ['5', '*'],
};

/** The time to load the page, and from each of these views' keys to the frame that shows it. */
export function pageTimes(place, views) {
  return withPage(place, (page, load) => {
    const show = (view) =>
      page.evaluate(
        async ([view, key, selector]) => {
          document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
          do await new Promise(requestAnimationFrame);
          while (!document.querySelector(`main[aria-label="${view}"] ${selector}`));
          await new Promise((done) => setTimeout(done));
        },
        [view, ...VIEWS[view]],
      );

    return timeEach({
      'page: load': load,
      ...Object.fromEntries(views.map((view) => [`page: ${view}`, () => show(view)])),
    });
  });
}
