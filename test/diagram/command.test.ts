import { expect, test } from 'vitest';
import { protocol } from '../../machines/protocol.ts';
import { tempDir } from '../support/repo.ts';
import { command } from '../support/team.ts';

const chart = (...args) => command(['chart', ...args], { cwd: tempDir(), env: {} }).ended;

test('with no name it lists every chart, and needs no repository', async () => {
  const { stdout } = await chart();
  const names = stdout
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(' ')[0]);

  expect(names).toEqual(Object.keys(protocol.charts));
});

test('a chart is printed as Mermaid, SVG or JSON', async () => {
  const [mermaid, svg, json] = await Promise.all([
    chart('Plan-Gate'),
    chart('plan-gate', '--format', 'svg'),
    chart('plan-gate', '--format', 'json'),
  ]);

  expect(mermaid.stdout).toMatch(/^stateDiagram-v2\n.*pending --> approved : DECIDE/s);
  expect(svg.stdout).toMatch(/^<svg .*data-state="approved".*<\/svg>\n$/s);
  expect(JSON.parse(json.stdout).transitions).toContainEqual(
    expect.objectContaining({ to: 'approved', guard: 'isFromTheReviewer and approves' }),
  );
});

test('an unknown name is refused with the valid ones', async () => {
  const { code, stdout, stderr } = await chart('constructor');

  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(/No chart is named "constructor".*teammate/);
});
