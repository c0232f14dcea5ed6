import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { diagrams, openRun, startDemo } from '../../src/index.ts';
import { call, complete, read, send, write } from '../../src/testing/index.ts';
import { chartOf } from '../../src/views/index.ts';
import { exportPage, readTrace } from '../../src/web/index.ts';
import { litOf } from '../../src/web/page/charts/lit.ts';
import { Recording } from '../../src/web/page/model/recording.ts';
import { tempDir } from '../support/repo.ts';
import { command, stage } from '../support/team.ts';
import { commitsOf, eventually, lit, playhead, useChromium } from './support.ts';
import { witnessTransitions } from './xstate-witness.ts';

const { open, isPresent } = useChromium('the tests of the charts on the page');
const charts = await diagrams();

async function show(subject) {
  const file = join(tempDir(), 'page.html');
  await exportPage(subject, file);

  const page = await open(pathToFileURL(file).href, { init: addHelpers });
  await page.getByRole('tab', { name: 'Charts' }).click();
  return page;
}

/** Runs in the page, where a thousand keys take no round trip each. */
function addHelpers() {
  window.all = (selector) => [...document.querySelectorAll(selector)];
  window.press = async (...keys) => {
    for (const key of keys) {
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
      await Promise.resolve();
    }
  };
}

const goTo = (page, seq) =>
  page.evaluate((seq) => press('Home', ...Array(seq - 1).fill('ArrowRight')), seq);
const button = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' });
const texts = (page, selector) => page.locator(selector).allTextContents();

/** The first record in which an actor of a chart moves to a state. */
function seqOf(records, chart, state) {
  const isIt = ([address, , path]) => chartOf(address) === chart && path.startsWith(state);
  return records.find(({ moves }) => moves?.some(isIt)).seq;
}

/** Runs in the page. What each move of the run shows, from the first to the last. */
async function everyMove(total) {
  const idsOf = (selector, name) => all(selector).map(({ dataset }) => dataset[name].split(' '));
  const seen = [];

  await press('Home');
  while (seen.length < total) {
    await press('n');

    const svg = document.querySelector('.statechart');
    const [picture, frame] = [svg, svg.closest('.chart-window')].map((one) =>
      one.getBoundingClientRect(),
    );
    seen.push({
      actor: document.querySelector('.caption > b').textContent,
      edges: idsOf('.statechart .taken', 'transitions'),
      drawn: idsOf('.statechart .edge', 'transitions').flat(),
      named: idsOf('.route button', 'transition').flat(),
      isWhole: picture.width <= frame.width + 1 && picture.height <= frame.height + 1,
      smallestText: (10.5 * picture.width) / svg.viewBox.baseVal.width,
    });
  }
  return seen;
}

test('in every record of the demo, the lit transitions are exactly those that XState took', async () => {
  const witnessed = witnessTransitions();
  const env = { PATH: process.env.PATH, HOME: tempDir(), PARTITUR_HOME: tempDir() };
  const demo = await startDemo({ env });
  await demo.ended;

  const run = await openRun({ cwd: demo.location.repository.root, env });
  const records = await commitsOf(run);
  const recording = new Recording();
  for (const record of records) recording.append(record, Buffer.from(JSON.stringify(record)));

  const moves = records.flatMap(({ seq }) => {
    const frame = recording.frame(seq);
    const taken = witnessed.get(seq).map(({ chart, taken }, position) => ({
      chart,
      actor: frame.reactions[position]?.address,
      ids: taken.map(
        ({ from, event, rank }) =>
          charts[chart].transitions.filter((one) => one.from === from && one.event === event)[rank]
            .id,
      ),
    }));
    expect(frame.reactions.map(({ address }) => chartOf(address))).toEqual(
      taken.map(({ chart }) => chart),
    );

    // Every actor that there is, so that one that did nothing is seen to have nothing lit.
    for (const actor of recording.runIndex.steps.keys()) {
      const { transitions, isGuess } = litOf(recording, frame, charts[chartOf(actor)], actor);
      const own = taken.filter((move) => move.actor === actor).flatMap(({ ids }) => ids);
      expect([isGuess, transitions.map(({ id }) => id)], `${actor} in ${seq}`).toEqual([
        false,
        own,
      ]);
    }
    return taken;
  });
  expect(moves.length).toBeGreaterThan(300);
  if (!isPresent) return;

  const page = await show({ run });
  const shown = await page.evaluate(everyMove, moves.length);

  moves.forEach(({ actor, ids }, position) => {
    const { edges, drawn, named, isWhole, smallestText, ...rest } = shown[position];
    const where = `move ${position}, of ${actor}`;

    expect([rest.actor, named], where).toEqual([actor, [...new Set(ids)]]);
    expect(
      edges.filter((edge) => !edge.some((id) => ids.includes(id))),
      where,
    ).toEqual([]);
    expect(edges.flat(), where).toEqual(
      expect.arrayContaining(ids.filter((id) => drawn.includes(id))),
    );
    expect([isWhole, edges.length > 0, smallestText > 7.9], where).toEqual([true, true, true]);
  });

  // A record as a whole lights all that the actor did in it, and not only its last move.
  await goTo(page, seqOf(records, 'teammate', 'SHUTDOWN'));
  await button(page, /^alice /)
    .first()
    .click();
  await button(page, 'Unfold all').click();
  expect((await lit(page)).events).toEqual(
    expect.arrayContaining(['REQUEST_SHUTDOWN', 'DISMISS', 'TURN_STOPPED']),
  );
}, 180_000);

const HOSTILE = '<img src=x onerror=alert(1)>; %%{init: {}}%% $$x$$ #35;\nend';

describe.runIf(isPresent)('the charts on the page', () => {
  test('show the team, its mail and its gates, and mark what is only a guess', async () => {
    const plan = call('submit_plan', { plan: 'One file.' });
    const script = [
      read('README.md'),
      plan,
      [send('end', HOSTILE), write('a.txt', 'a\n'), complete()],
    ];
    const team = await stage({
      members: [
        { name: 'ann', require_plan: true, task_id: 'a' },
        { name: 'end', task_id: 'b' },
      ],
      tasks: { a: { script }, b: { read_only: true } },
      lead: ({ mail }) => {
        const asked = mail.find(({ type }) => type === 'plan_approval_request');
        return asked && call('review_plan', { request_id: asked.request, approve: true });
      },
    });
    expect((await team.run({ team: 2 })).outcome).toBe('done');

    const run = await team.open();
    const records = await commitsOf(run);
    const page = await show({ run });
    const ann = (selector) => texts(page, `[data-member=ann] ${selector}`);
    const arrows = (selector) =>
      page.$$eval(selector, (found) => found.map(({ dataset }) => `${dataset.from} ${dataset.to}`));

    // The team comes first.
    await goTo(page, seqOf(records, 'plan-gate', 'pending'));
    expect(await ann('.lifecycle [data-active=true]')).toEqual(['WORKworking']);
    expect(await ann('.stages [data-active=true]')).toEqual(['pending']);
    expect(await arrows('.mail-arrows [data-now=true]')).toEqual(['ann lead']);
    expect(await texts(page, '[data-member=lead] [data-active=true]')).toEqual(['WORK']);

    await goTo(page, team.events('task_result').find(({ task }) => task === 'a').seq);
    expect(await arrows('[data-member=ann] [data-taken=true]')).toEqual(['WORK IDLE']);
    await goTo(page, seqOf(records, 'teammate', 'SHUTDOWN'));
    expect(await arrows('[data-member=ann] [data-taken=true]')).toEqual(['IDLE SHUTDOWN']);
    expect(await ann('[data-chart=shutdown] [data-active=true]')).toEqual(['approved']);

    // The sequence, on the page and in Mermaid.
    await button(page, 'Sequence').click();
    await page.getByLabel('Task', { exact: true }).last().selectOption('a');
    // Only rows in sight are drawn, and the list hears a frame later that it has scrolled back.
    const told = () => page.$$eval('.exchange', (rows) => rows.map((row) => row.ariaLabel));
    await eventually(told).toEqual([
      expect.stringMatching(/^runtime to ann, start a/),
      expect.stringMatching(/^ann to lead, plan_approval_request: .*One file/),
      'lead to ann, plan granted',
      `ann to end, message: ${HOSTILE.replace('\n', ' ')}`,
      'ann to runtime, hand in a',
      'runtime to ann, completed a',
      expect.stringMatching(/^ann to lead, result/),
    ]);
    await button(page, 'ann to runtime, hand in a').click();
    expect(await playhead(page)).toBe(
      team.events('task_submitted').find(({ task }) => task === 'a').seq,
    );

    const [whole, one, none] = await Promise.all(
      [[], ['--task', 'a'], ['--task', 'z']].map(
        (flags) => team.cli('log', '--format', 'mermaid', ...flags).ended,
      ),
    );
    expect(whole.stdout).toMatch(/^sequenceDiagram\n.*goal: Build it.*start b.*finished: done\n$/s);
    expect(one.stdout.match(/>>/g)).toHaveLength((await told()).length);
    expect(one.stdout).toContain(
      'participant p5 as end\n  p4->>p5: message: #60;img src#61;x onerror#61;alert(1)#62;#59; #37;#37;#123;init: #123;#125;#125;#37;#37; #36;#36;x#36;#36; #35;35',
    );
    expect([none.code, none.stderr]).toEqual([2, expect.stringContaining('The tasks: a, b.')]);

    // A read under a shut gate takes no route through the gate. A click on its move shows that.
    async function lightRead(page) {
      await goTo(
        page,
        seqOf(
          records.filter(({ moves }) => moves?.some(([address]) => address === 'call:ann:0')),
          'call',
          'running',
        ),
      );
      await page.getByRole('tab', { name: 'Commit' }).click();
      await button(page, /^call:ann:0 OPEN/).click();
      await button(page, 'Unfold all').click();
      return (await texts(page, '.statechart .taken title')).join();
    }

    expect(await lightRead(page)).toBe('OPEN [not hasSideEffects]');
    expect(await page.locator('.guess').count()).toBe(0);

    // A folded state opens on a click, and the top-level states stay in sight.
    await button(page, 'Fold').click();
    await page.locator('.folded[data-state=gated]').click();
    expect(await page.locator('[data-state="gated.cleared"]').isVisible()).toBe(true);
    expect(await texts(page, '.levels [data-active=true]')).toEqual(['running']);

    const older = records.map(({ stays: _stays, moves, ...record }) => ({
      ...record,
      moves: moves?.map((move) => move.slice(0, 3)),
    }));
    const guessed = await show({ run: Object.assign(run, { commits: () => [older] }) });
    expect(await lightRead(guessed)).toContain('planGateIsOpen');
    expect(await guessed.locator('.taken:not(.guess)').count()).toBe(0);
    expect(await guessed.locator('.caption').innerText()).toContain('a guess');
  });

  test.each([
    ['claim', 'approval.nameIsFree', 'approval:req_1', 'spawn_teammate', undefined],
    ['merge', 'merge-queue.tipStaysGreen', 'merge-queue', 'is checked', 'CHECKED'],
    ['mail', 'teammate.isQuiet', 'teammate:ann', 'the user says send', 'MAIL'],
  ])('in %s, show where forcing %s went wrong', async (scenario, guard, actor, input, event) => {
    const place = { cwd: tempDir(), env: {} };
    const file = join(place.cwd, 'report.json');
    const { stdout } = await command(
      ['verify', '--scenario', scenario, '--force-guard', guard, '--json'],
      place,
    ).ended;
    writeFileSync(file, stdout);

    const page = await show(await readTrace(file));
    expect(await page.locator('.notice').innerText()).toContain(`The guard ${guard} was forced`);

    await page.keyboard.press('End');
    expect(await texts(page, '.caption > b')).toEqual([actor]);

    const forced = page.locator('.steps > li', { hasText: 'The forced guard changes' });
    await forced.getByRole('button').first().click();
    expect(await forced.innerText()).toContain(input);
    expect(await texts(page, '.caption > b')).toEqual([actor]);
    expect((await lit(page)).events).toEqual(event ? [event] : []);

    if (event) {
      expect(await page.locator('.route').innerText()).toContain(guard.split('.')[1]);
    } else {
      expect(await texts(page, '.steps > li:has([data-tone=bad])')).toEqual([
        expect.stringMatching(/spawn_teammate.*This input throws/),
      ]);
    }

    const log = await command(['log', '--format', 'mermaid', '--trace', file], place).ended;
    expect([log.code, log.stdout]).toEqual([0, expect.stringMatching(/^sequenceDiagram\n.*>>/s)]);
  });
});
