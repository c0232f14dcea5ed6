import { existsSync } from 'node:fs';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { layoutEngine } from '../../scripts/layout-engine.js';
import { drawProtocol } from '../../src/diagram/built-in.ts';
import { draw } from '../../src/diagram/draw.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';
import { needs } from '../support/needs.ts';
import { drawSample } from './support.ts';

const CHROMIUM = '/usr/bin/chromium';

const sample = await drawSample();
const charts = [sample, ...Object.values((await drawProtocol(layoutEngine)).diagrams)];

/** Runs in the page, on the text as it is really set. */
function flaws() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const holds = (box, { x, y }) =>
    x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height;
  const corners = ({ x, y, width, height }) => [
    { x, y },
    { x: x + width, y: y + height },
  ];

  // A bare arrow's label is shown only while it is lit, over whatever lies there.
  const texts = all('text:not(.bare text)').map((text) => ({ text, box: text.getBBox() }));
  const found = [];

  for (const { text, box } of texts) {
    const backing = text.closest('.state, .any, .arrow').querySelector('.frame, .plate');
    if (!corners(box).every((corner) => holds(backing.getBBox(), corner))) {
      found.push(`${text.textContent} sticks out`);
    }
  }

  for (const line of all('.line')) {
    const others = texts.filter(({ text }) => text.closest('.arrow') !== line.parentNode);

    for (let along = 0; along < line.getTotalLength(); along += 6) {
      const point = line.getPointAtLength(along);
      const struck = others.find(({ box }) => holds(box, point));
      if (struck) found.push(`${struck.text.textContent} is struck through`);
    }
  }
  return found;
}

describe.runIf(needs('Diagrams in a browser', existsSync(CHROMIUM), 'Install chromium.'))(
  'in a browser',
  () => {
    let browser: Browser;
    let page: Page;

    beforeAll(async () => {
      browser = await chromium.launch({ executablePath: CHROMIUM });
      page = await browser.newPage();
    });
    afterAll(() => browser.close());

    const open = ({ svg }) => page.goto(`data:image/svg+xml,${encodeURIComponent(svg)}`);
    const data = (selector) =>
      page.$$eval(selector, (found) => found.map(({ dataset }) => ({ ...dataset })));
    const styleOf = (selector, property) =>
      page.$eval(selector, (element, name) => getComputedStyle(element)[name], property);

    test.each(charts)(
      '$name marks every state and edge once, and no text is clipped or crossed',
      async (chart) => {
        await open(chart);

        const states = (await data('[data-state]')).map(({ state }) => state);
        expect(states).toEqual(chart.states.slice(1).map(({ path }) => path));

        const key = ({ from, to, event }, id) => `${from} ${to} ${event} ${id}`;
        expect(
          (await data('[data-event]')).map((edge) => key(edge, edge.transitions)).sort(),
        ).toEqual(chart.transitions.map((transition) => key(transition, transition.id)).sort());

        expect(await page.evaluate(flaws)).toEqual([]);

        // Folded, it still has every state and transition in one picture or another.
        const drawn = [];
        for (const [path, svg] of Object.entries(chart.folded)) {
          await open({ svg });
          expect(await page.evaluate(flaws), path).toEqual([]);
          expect(await page.locator('.bare').count(), `unlabelled in "${path}"`).toBe(0);

          const shown = await data('[data-state], [data-event]');
          drawn.push(...shown.flatMap(({ state, transitions }) => state ?? transitions.split(' ')));
        }
        expect(drawn).toEqual(
          expect.arrayContaining([...states, ...chart.transitions.map(({ id }) => id)]),
        );
      },
    );

    test('branches that do different things have their own arrows, folded or not', async () => {
      const diagramOf = (name) => charts.find((chart) => chart.name === name);
      const arrowsFor = (selector) =>
        page.$$eval(`.arrow:has(${selector})`, (arrows) =>
          arrows.map((arrow) =>
            [...arrow.querySelectorAll('text')].map((text) => text.textContent).join(' '),
          ),
        );

      for (const svg of [diagramOf('task').svg, diagramOf('task').folded.integrating]) {
        await open({ svg });
        expect(await arrowsFor('[data-event=REJECTED][data-to="integrating.rejected"]')).toEqual(
          expect.arrayContaining([
            expect.stringMatching(/ranIntoAConflict]$/),
            expect.stringMatching(/countFailedTry$/),
          ]),
        );
      }

      const queue = diagramOf('merge-queue');
      const outcomes = queue.transitions.filter(
        ({ from, to, event }) => [from, to, event].join() === 'checking,idle,CHECKED',
      );
      expect(outcomes.length).toBeGreaterThan(2);

      for (const svg of [queue.svg, queue.folded['']]) {
        await open({ svg });
        const labels = await arrowsFor('[data-from=checking][data-to=idle][data-event=CHECKED]');
        expect(new Set(labels).size).toBe(outcomes.length);
      }
    });

    test('a chart that is too dense for labels fits all the same, and labels what is lit', async () => {
      const on = (to) =>
        Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${to}_${n}`, to]));
      const dense = createMachine({
        initial: 'A',
        states: { A: { on: on('B') }, B: { on: on('A') } },
      });
      await open({ svg: (await draw(outlineOf('dense', dense), layoutEngine)).folded[''] });

      expect(Number(await page.getAttribute('svg', 'height'))).toBeLessThan(485);
      expect(await styleOf('[data-event=B_7]', 'visibility')).toBe('hidden');
      await page.$eval('[data-event=B_7]', ({ classList }) => classList.add('taken'));
      expect(await styleOf('[data-event=B_7]', 'visibility')).toBe('visible');
      expect(await styleOf('[data-event=B_8]', 'visibility')).toBe('hidden');
    });

    test('a description stays text, as the tooltip of its state', async () => {
      await open(sample);
      expect(await page.textContent('[data-state="waiting"] > title')).toBe(
        'Nothing </title> yet.\nentry / ring',
      );
    });

    test('the classes active and taken light a state and an arrow, in colours that a page can set', async () => {
      const [state, edge] = ['[data-state="over"]', '[data-event="QUIT"]'];
      const colours = async () => [
        await styleOf(`${state} > .frame`, 'stroke'),
        await styleOf(`.arrow:has(${edge}) .line`, 'stroke'),
      ];

      const style = '--chart-active: rgb(1, 2, 3); --chart-taken: rgb(4, 5, 6)';
      await page.goto('about:blank');
      await page.setContent(`<main style="${style}">${sample.svg}</main>`);
      expect(await colours()).not.toContain('rgb(1, 2, 3)');

      await page.$eval(state, ({ classList }) => classList.add('active'));
      await page.$eval(edge, ({ classList }) => classList.add('taken'));
      expect(await colours()).toEqual(['rgb(1, 2, 3)', 'rgb(4, 5, 6)']);
    });

    test("the default colours follow the reader's theme", async () => {
      await open(sample);
      expect(await styleOf('.canvas', 'fill')).toBe('rgb(255, 255, 255)');

      await page.emulateMedia({ colorScheme: 'dark' });
      expect(await styleOf('.canvas', 'fill')).toBe('rgb(15, 19, 25)');
    });
  },
);
