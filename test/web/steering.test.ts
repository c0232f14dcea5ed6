import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, call, read, say } from '../../src/testing/index.ts';
import { servePage } from '../../src/web/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, mailOf, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import {
  button,
  eventually,
  isInSight,
  playhead,
  press,
  shows,
  tab,
  type,
  urlOf,
  useBrowser,
} from './support.ts';

const { open, isPresent } = useBrowser('the tests of steering on the page');

const SMALL = { viewport: { width: 900, height: 700 } };
const PLAN = Array.from({ length: 200 }, (_, n) => `Step ${n + 1}.`).join('\n');

const request = (page, id) => page.getByRole('region', { name: new RegExp(`^Request ${id}`) });
const row = (page, name) => page.locator('.lane-name', { hasText: new RegExp(`^${name}`) });

async function approve(card, note) {
  await type(card.getByLabel('Feedback'), note);
  await button(card, 'Approve').click();
}

describe.runIf(isPresent)('the page', { timeout: 180_000 }, () => {
  test('decides, writes and stops for a run with --ui, and goes on through a crash', async () => {
    const team = await stage({
      members: [
        { name: 'ann', task_id: 'a' },
        { name: 'bob', task_id: 'b', require_plan: true },
      ],
      tasks: {
        a: { script: [bash('echo safe\rrm -f x'), never] },
        b: { script: [call('submit_plan', { plan: PLAN }), never] },
      },
    });
    const flags = ['--ui', '--sandbox', 'off', '--plan-reviewer', 'user', '--grace', '1h'];
    const running = team.cli('run', 'Build it.', ...flags);
    const url = await urlOf(running);
    const page = await open(url, SMALL);

    await approve(request(page, 'req_1'), 'Leave the docs alone.');
    await shows(page, '.waiting').toBe('2 requests wait for you');
    expect(await page.title()).toMatch(/^\(2\) /);
    expect(mailOf(team, 'lead')[0]).toMatchObject({ from: 'user', request: 'req_1' });
    expect(mailOf(team, 'lead')[0].content).toContain('Leave the docs alone.');

    const permission = request(page, 'req_2');
    expect(await permission.locator('pre').innerText()).toBe('echo safe\\u{d}rm -f x');
    await type(permission.getByLabel('Feedback'), 'Only this once.');
    await page.getByRole('button', { name: /^First commit/ }).click();
    expect(await playhead(page)).toBe(1);
    await press(page, 'End');
    await button(permission, 'Approve').click();
    expect((await until(() => mailOf(team, 'ann')[0])).content).toContain('Only this once.');

    await shows(page, '.waiting').toBe('1 request waits for you');
    expect(await isInSight(button(page, 'Approve'))).toBe(true);
    await button(page, 'Approve').click();
    await until(() => requestsOf(team, 'bob').length === 2);

    // Ann's call never ends, so she reads nothing more.
    await row(page, 'ann').click();
    await type(page.locator('#message'), 'Never read.');
    await press(page, 'Enter');
    await shows(page, '.transcript').toMatch(/not read yet\s+Never read\./);
    await tab(page, 'Mail').click();
    const letters = (text) => page.locator('.panel .row', { hasText: text }).allInnerTexts();
    expect(await letters('Never read.')).toEqual([expect.stringContaining('queued')]);
    expect(await letters('Only this once.')).toEqual([expect.stringMatching(/\sread\s/)]);

    await button(page, 'Stop…').click();
    await button(page, 'Stop ann').click();
    await eventually(() => row(page, 'ann').innerText()).toContain('asked to stop');

    running.child.kill('SIGKILL');
    await running.ended;
    await shows(page, '.header .badge').toBe('stopped');
    await shows(page, '.notice').toMatch(/The run is stopped.*partitur resume --ui/);

    // Another program has the port meanwhile, and is told no secret.
    const asked = [];
    const stranger = createServer(({ headers }, response) => {
      asked.push(headers);
      response.end('AAAA');
    });
    await once(stranger.listen(Number(new URL(url).port), '127.0.0.1'), 'listening');
    await until(() => asked.length >= 2);
    stranger.close().closeAllConnections();
    expect(asked.filter(({ authorization }) => authorization)).toEqual([]);

    const file = join(tempDir(), 'run.html');
    await team.cli('ui', '--export', file).ended;
    const exported = await open(pathToFileURL(file).href);
    await shows(exported, '.header .badge').toBe('stopped');
    await shows(exported, '.summary').toMatch(/Its process died[\s\S]*partitur resume/);
    expect(await exported.locator('.ruler .halt').allInnerTexts()).toEqual(['crash']);
    await exported.close();

    const last = await playhead(page);
    await type(page.locator('#message'), 'A draft.');
    const next = new URL(await urlOf(team.cli('resume', '--ui')));
    await shows(page, '.header .badge').toBe('running');
    expect(await page.evaluate(() => location.hash)).toBe(next.hash);
    expect(await page.locator('#message').inputValue()).toBe('A draft.');
    await eventually(() => playhead(page)).toBeGreaterThan(last);
    await page.locator('.ruler .halt b', { hasText: 'crash' }).click();
    expect(await playhead(page)).toBe(last);
  });

  test('shows mail that died with its reader once, and offers nothing for that member', async () => {
    const team = await stage({
      members: [{ name: 'ann', task_id: 'a', script: never }, 'bob'],
      tasks: { a: { script: [read('README.md'), never] } },
    });
    const run = await team.start({ team: 2, grace: '1ms' });
    await until(() => requestsOf(team, 'ann').length === 1);
    await run.act({ command: 'send', to: 'ann', text: 'Never read.' });
    await run.act({ command: 'stop', name: 'ann' });
    await run.until(() => run.status().tasks[0].owner === 'bob');

    const server = await servePage({ run: await team.open() });
    onTestFinished(() => server.close());
    const page = await open(server.url);
    const chips = () => page.locator('.chip b').allInnerTexts();

    await tab(page, 'Charts').click();
    await row(page, 'bob').click();
    await eventually(chips).toContain('task');
    await row(page, 'ann').click();
    expect(await chips()).not.toContain('task');
    expect(await chips()).not.toContain('plan-gate');

    await tab(page, 'Mail').click();
    expect(await page.locator('.panel .row', { hasText: 'Never read.' }).allInnerTexts()).toEqual([
      expect.stringContaining('dead'),
    ]);
    expect(await page.locator('#message').count()).toBe(0);
    await button(page, 'Stop…').click();
    await button(page, 'Stop the whole team').waitFor();
    expect(await button(page, 'Stop ann').count()).toBe(0);
  });

  test('resumes a paused run once it is decided, and again with a raised cap', async () => {
    const team = await stage({
      members: ['ann'],
      tasks: { a: adds('a.txt') },
      proposal: { budget_usd: 0.01 },
    });
    await team.run();
    const serving = team.cli('ui');
    const page = await open(await urlOf(serving), SMALL);

    await shows(page, '.notice').toContain('needs your decision');
    await button(page, 'Approve').click();
    await shows(page, '.notice').toContain('No request waits');
    await button(page, 'Resume').click();

    const cap = page.getByLabel('New team budget');
    await type(cap, 'lots');
    await shows(page, '.summary').toMatch(/--team-budget USD[\s\S]*Team ann\s+\$0\.00 of \$0\.01/);
    await button(page, 'Resume').click();
    await shows(page, '.refusal').toBe("The team's budget must be a number.");
    await type(cap, '7');
    await button(page, 'Resume').click();

    await shows(page, '.summary').toMatch(/Every task is completed[\s\S]*of \$7\.00/);
    expect(await page.locator('.ruler .halt').allInnerTexts()).not.toContain('crash');
    serving.child.kill('SIGINT');
    expect((await serving.ended).stdout).toContain('partitur land');
  });

  test('keeps what is being read in a live transcript', async () => {
    const reads = (word) => [say(word), ...Array(25).fill(read('README.md'))];
    let isReading = false;
    const third = () => until(() => isReading).then(() => reads('Third.'));
    const team = await stage({
      members: ['ann'],
      tasks: { a: { script: [reads('First.'), reads('Second.'), third, reads('Fourth.'), never] } },
    });
    await team.start({ team: 1 });
    await until(() => requestsOf(team, 'ann').length === 3);

    const server = await servePage({ run: await team.open() });
    onTestFinished(() => server.close());
    const page = await open(server.url);
    const said = (word) => page.locator('.said', { hasText: word });

    await said('Second.').scrollIntoViewIfNeeded();
    const before = await said('Second.').boundingBox();
    isReading = true;
    await said('Fourth.').waitFor();
    expect(await said('Second.').boundingBox()).toEqual(before);

    await until(() => requestsOf(team, 'ann').length === 5);
    await page.getByRole('button', { name: /new items/ }).click();
    await eventually(() => isInSight(page.locator('.transcript details').last())).toBe(true);
    expect(await said('Second.').count()).toBe(0);
  });
});
