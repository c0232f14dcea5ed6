import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { extendMachine, protocol, taskMachine, withChart } from '../../machines/index.ts';
import { chartOf } from '../../machines/shared/addresses.ts';
import { pathOf } from '../../machines/shared/view.ts';
import { misfitsOf } from '../../src/kernel/fit.ts';
import { World } from '../../src/kernel/world.ts';
import { FORMAT_VERSION, migrate } from '../../src/store/migrations/index.ts';
import { resumeToEnd } from '../verify/resume.ts';
import { shapesOf } from './shapes.ts';
import { FORMATS, RUNS, storedPaths } from './stored-paths.ts';

/** An actor passes through these within one record, so no journal can hold it there. */
const NEVER_STORED = [
  'run closing.judging',
  ...[
    'teammate joining',
    'teammate withdrawn',
    'teammate IDLE.looking',
    'teammate IDLE.consenting',
  ],
  'turn closed',
  'metered-call over',
  ...['call screening', 'call gated.cleared', 'call answered'],
  ...['subagent requested', 'subagent gone'],
  ...['task created', 'task integrating.rejected'],
  ...['plan-gate pending.submitted', 'plan-gate closed'],
  'approval drafted',
  'merge-queue judging.screening',
  ...['final-review requested', 'final-review over'],
];

function shapesIn(format) {
  return readFileSync(join(RUNS, format, 'shapes.txt'), 'utf8')
    .trimEnd()
    .split('\n');
}

describe('the stored shapes', () => {
  const format = `format-${FORMAT_VERSION}`;

  test('are those of the current format version', () => {
    const advice = 'See "Change what is stored" in CONTRIBUTING.md';

    expect(existsSync(join(RUNS, format)), advice).toBe(true);
    expect(shapesOf(protocol), advice).toEqual(shapesIn(format));
  });

  test('change with a state or a tag', () => {
    const states = { pending: { tags: 'ready' }, parked: {} };
    const changed = shapesOf(withChart('task', extendMachine(taskMachine, { states })));

    expect(changed.filter((line) => !shapesIn(format).includes(line))).toEqual([
      'state task parked: atomic',
      'state task pending tag: ready',
    ]);
  });
});

describe.for(FORMATS)('the paths that %s stored', (format) => {
  const paths = storedPaths(format);

  test('reach every state that it could store', () => {
    const reached = paths
      .flatMap(({ records }) => records.flatMap(({ actors = {} }) => Object.entries(actors)))
      .flatMap(([address, actor]) =>
        actor
          ? pathOf(actor.value)
              .split(',')
              .map((path) => `${chartOf(address)} ${path}`)
          : [],
      );
    const leaves = shapesIn(format).flatMap(
      (line) => /^state (.*): (atomic|final)$/.exec(line)?.[1] ?? [],
    );

    expect(new Set(reached)).toEqual(
      new Set(leaves.filter((leaf) => !NEVER_STORED.includes(leaf))),
    );
  });

  test('guarantee 31: fit the charts after each record, and end from there with every guarantee kept', {
    timeout: 240_000,
  }, async () => {
    const tried = new Set();

    for (const { scenario, records } of paths) {
      const world = new World();
      let prefix = '';

      for (const record of records) {
        world.apply(migrate(record));

        // Many paths begin alike.
        prefix = hash('sha1', prefix + JSON.stringify(record));
        if (tried.has(prefix)) continue;
        tried.add(prefix);

        const place = `${scenario}, record ${record.seq}`;
        expect(misfitsOf(protocol, world), place).toEqual([]);
        // Generated paths and the checker already crash the current version everywhere.
        if (record.version === FORMAT_VERSION) continue;
        expect((await resumeToEnd(records.slice(0, record.seq))).breach, place).toBeUndefined();
      }
    }
    expect(tried.size).toBeGreaterThan(1_000);
  });
});
