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

test('--depth folds what lies below, in every format', async () => {
  const [mermaid, svg, json, zero] = await Promise.all([
    chart('teammate', '--depth', '1'),
    chart('teammate', '--depth', '1', '--format', 'svg'),
    chart('teammate', '--depth', '2', '--format', 'json'),
    chart('teammate', '--depth', '0'),
  ]);

  expect(mermaid.stdout).toMatch(/WORK : talking, .*WORK --> IDLE : /s);
  expect(mermaid.stdout).not.toMatch(/WORK__|[{}]/);
  expect(svg.stdout).toContain('class="state folded" data-state="WORK"');
  expect(svg.stdout).not.toContain('data-state="WORK.');

  const paths = JSON.parse(json.stdout).states.map(({ path }) => path);
  expect(paths).toContain('WORK.asked_to_stop');
  expect(paths).not.toContain('WORK.asked_to_stop.working');
  expect([zero.code, zero.stderr]).toEqual([2, expect.stringContaining('1 or more')]);
});
