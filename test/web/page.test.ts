import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, complete, say, send, write } from '../../src/testing/index.ts';
import { servePage } from '../../src/web/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, callsOf, mailOf, never, until } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { button, eventually, lit, playhead, press, shows, urlOf, useChromium } from './support.ts';

const { open, isPresent } = useChromium('the tests of the web page');

const MARKUP = '</script><img src=x onerror="window.ran=1"><b id="bold">';

async function openRun(team, { inspect, ...options } = {}) {
  const server = await servePage({ run: await team.open() }, { inspect });
  onTestFinished(() => server.close());

  const page = await open(server.url, options);
  await page.getByRole('slider').waitFor();
  return page;
}

/** Two tasks in a row, with markup wherever a model or a command can put text. */
async function finishedTeam() {
  const team = await stage({
    members: ['ann'],
    tasks: {
      first: {
        subject: MARKUP,
        script: [[say(MARKUP), send('lead', MARKUP), write('a.html', `${MARKUP}\n`), complete()]],
      },
      second: adds('b.txt', { blocked_by: ['first'] }),
    },
  });

  await team.run({ team: 1, sandbox: 'off', check: 'cat a.html || true' }, { goal: MARKUP });
  return team;
}

describe.runIf(isPresent)('the page', () => {
  test('follows a live run, and approves, denies, writes and stops as the user', async () => {
    const team = await stage({
      members: ['ann'],
      tasks: { a: { script: [bash('echo \u202Eyes'), bash('echo no'), never] } },
    });
    const run = await team.start({ sandbox: 'off', onAsk: 'wait' });
    const page = await openRun(team);
    const request = (id) => page.getByRole('region', { name: `Request ${id}` });

    await shows(page, '.request').toMatch(/lead proposes a team[\s\S]*ann/);
    await page.locator('.chip').first().click();
    expect((await lit(page)).states).toEqual(['WORK']);
    await button(request('req_1'), 'Approve').click();

    await page.getByRole('button', { name: /^ann/ }).first().click();
    await shows(page, '.caption').toMatch(/teammate:ann[\s\S]*LEASED[\s\S]*WORK\.working/);
    expect(await request('req_2').locator('pre').innerText()).toBe('echo \\u{202e}yes');
    await button(request('req_2'), 'Approve').click();

    await request('req_3').getByLabel('Feedback').fill('Not that.');
    await button(request('req_3'), 'Deny').click();
    await until(() => callsOf(team, 'ann').length === 2);
    expect(callsOf(team, 'ann').map(({ failed }) => failed)).toEqual([false, true]);
    expect(callsOf(team, 'ann')[1].text).toContain('Not that.');

    // Its letters are also the page's keys, which must not act while the user types.
    await press(page, 'm');
    await page.keyboard.type('Just 2 tests.');
    await button(page, 'Interrupt and send').click();
    expect(await until(() => mailOf(team, 'ann')[0])).toMatchObject({ from: 'user' });
    await shows(page, '.transcript').toMatch(/message from user\s+Just 2 tests\./);

    await button(page, 'Stop…').click();
    await button(page, 'Stop the whole team').click();
    await run.ended;
    await eventually(async () => (await lit(page)).states).toContain('SHUTDOWN.stopped');
    expect(await page.locator('#message').count()).toBe(0);
  });

  test('says that an interrupted run is paused, leaves mail in its journal, and shows a refusal', async () => {
    const team = await stage({ members: ['ann'], tasks: { a: { script: [never] } } });
    const run = await team.start({ team: 1 });
    await until(() => team.model.requests.some(({ who }) => who === 'ann'));
    await run.leave();

    const page = await open(await urlOf(team.cli('ui')));
    await shows(page, '.notice').toMatch(/The run is paused.*partitur resume/);

    await page.locator('#message').fill('x'.repeat(200_001));
    await press(page, 'Enter');
    await shows(page, '.refusal').toMatch(
      /^The message is longer than 200,000 characters\. Shorten/,
    );
    expect(await page.locator('#message').inputValue()).toHaveLength(200_001);

    await page.locator('#message').fill('For later.');
    await press(page, 'Enter');
    await eventually(async () => (await team.open()).inbox('ann')).toMatchObject([
      { content: 'For later.' },
    ]);

    await page.goto(page.url().replace(/#.*/, '#wrong'));
    await shows(page, '[role=alert]').toMatch(/Open the whole URL/);
  });

  test('shows the team as of any commit, by keyboard and by pointer, in either theme', async () => {
    const team = await finishedTeam();
    const [submitted] = team.events('task_submitted');
    const page = await openRun(team, { viewport: { width: 1024, height: 720 } });
    const last = await playhead(page);

    await press(page, '/');
    await page.keyboard.type('task first');
    await press(page, 'Enter');
    await eventually(async () => (await lit(page)).states).toEqual(['completed']);

    await press(page, 'Home', ...Array(submitted.seq - 1).fill('ArrowRight'));
    expect(await playhead(page)).toBe(submitted.seq);
    expect((await lit(page)).states).toContain('integrating.committing');
    expect(await page.locator('.active:not(.parent)').evaluate(isInChartWindow)).toBe(true);

    await press(page, '2');
    await shows(page, '.graph').toMatch(/first[\s\S]*integrating[\s\S]*second[\s\S]*blocked/);
    expect(await page.locator('.transcript').innerText()).not.toContain('b.txt');

    await press(page, '1', '[');
    expect(await playhead(page)).toBeLessThan(submitted.seq);

    const ruler = await page.getByRole('slider').boundingBox();
    await page.mouse.click(ruler.x + ruler.width - 3, ruler.y + 5);
    expect(await playhead(page)).toBe(last);

    await press(page, 'Space');
    await eventually(() => playhead(page)).toSatisfy((seq) => seq > 1 && seq < last);

    const paper = () =>
      page.locator('.statechart .canvas').evaluate((rect) => getComputedStyle(rect).fill);
    expect(await paper()).toBe('rgb(255, 255, 255)');
    await press(page, 't');
    expect(await paper()).toBe('rgb(16, 19, 24)');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1024);
  });

  test("shows a model's text as text in every view, served and as one exported file", async () => {
    const team = await finishedTeam();
    const file = join(tempDir(), 'run.html');
    expect((await team.cli('ui', '--export', file).ended).code).toBe(0);

    for (const page of [await openRun(team), await open(pathToFileURL(file).href)]) {
      await shows(page, 'h1').toBe(MARKUP);
      await shows(page, '.transcript').toContain(MARKUP);
      await page.getByRole('tab', { name: 'Mail' }).click();
      await shows(page, '.panel').toContain(MARKUP);

      const views = { o: MARKUP, 2: MARKUP, 3: `+${MARKUP}`, 4: MARKUP, 5: 'second' };
      for (const [key, text] of Object.entries(views)) {
        await press(page, key);
        await shows(page, '.stage').toContain(text);
        expect(await page.locator('img, #bold').count()).toBe(0);
      }

      await press(page, '3');
      await page.getByRole('button', { name: /^second/ }).click();
      await shows(page, '.diff').toMatch(/^\s*b\.txt[^<]*$/);
      expect(await page.evaluate(() => window.ran)).toBeUndefined();
    }
  });

  test('plays a counterexample from verify step by step, with no repository', async () => {
    const place = { cwd: tempDir(), env: {} };
    const broken = ['--scenario', 'plan', '--force-guard', 'call.planGateIsOpen'];
    const { stdout } = await command(['verify', ...broken, '--json'], place).ended;
    const [{ trace, message }] = JSON.parse(stdout).violations;

    writeFileSync(join(place.cwd, 'report.json'), stdout);
    const page = await open(await urlOf(command(['ui', '--trace', 'report.json'], place)));

    await shows(page, '.notice').toContain(message);
    expect(await playhead(page)).toBe(1);

    await page.getByRole('button', { name: trace.at(-1).label }).click();
    expect(await playhead(page)).toBe(trace.length);
    await shows(page, '.caption').toContain('call:ann');
    expect((await lit(page)).states).toEqual(['running']);

    await page.getByRole('button', { name: /^plan-gate/ }).click();
    expect((await lit(page)).states).toEqual(['required']);
    expect(await page.locator('#message').count()).toBe(0);
  });

  test("with --inspect, sends charts and snapshots to Stately's window once it is asked for", async () => {
    const team = await finishedTeam();
    // A stand-in for the inspector's window, so that nothing is opened.
    const init = () => {
      window.sent = [];
      window.open = (url) => {
        window.opened = url;
        setTimeout(() => window.postMessage({ type: '@statelyai.connected' }));
        return { postMessage: (message) => window.sent.push(structuredClone(message)) };
      };
    };
    const page = await openRun(team, { inspect: true, init });
    const sent = (type, sessionId) =>
      page
        .evaluate(() => window.sent)
        .then((all) => all.filter((each) => each.type === type && each.sessionId === sessionId));

    await press(page, 'Home');
    expect(await page.evaluate(() => window.opened)).toBeUndefined();
    await page.getByRole('button', { name: /Stately/ }).click();
    await eventually(() => sent('@xstate.actor', 'lead')).toHaveLength(1);
    expect(await page.evaluate(() => window.opened)).toBe('https://stately.ai/inspect');

    await press(page, 'End');
    const [actor] = await sent('@xstate.actor', 'teammate:ann');
    expect(actor.name).toBe('teammate:ann');
    expect(JSON.parse(actor.definition).states.WORK.states.preparing.on.LEASED[0].target).toBe(
      'working',
    );
    expect((await sent('@xstate.snapshot', 'task:first')).at(-1).snapshot.value).toBe('completed');
    expect((await sent('@xstate.event', 'task:first')).map(({ event }) => event.type)).toContain(
      'CLAIM',
    );
  });
});

function isInChartWindow(state) {
  const inner = state.getBoundingClientRect();
  const outer = state.closest('.chart-window').getBoundingClientRect();
  return inner.top >= outer.top && inner.bottom <= outer.bottom;
}
