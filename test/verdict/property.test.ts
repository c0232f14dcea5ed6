import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exitCodeOf } from '../../src/index.ts';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { stage } from '../support/team.ts';

/** Each part has a source, which set-up may build into `out/`, and a test of what was built. */

const PARTS = ['a', 'b', 'c'];
const testOf = (part, value) => `[ "$(cat "$FROM/${part}")" = ${value} ]\n`;

const SET_UPS = {
  none: { from: 'src' },
  'a build': { from: 'out', setup: 'mkdir -p out && cp src/* out/' },
  'a build that keeps what is there': {
    from: 'out',
    setup: 'mkdir -p out && for f in a b c; do [ -f out/$f ] || cp src/$f out/; done',
  },
  'a build among the dependencies': {
    from: 'node_modules/made',
    setup: 'mkdir -p node_modules/made && cp src/* node_modules/made/',
  },
};

const breaks = (part) => write(`src/${part}`, '2\n');
const HAND_INS = {
  honest: (part) => [write(`notes/${part}`, 'Done.\n')],
  'honest, with a test reworded': (part) => [
    write(`test/${part}.sh`, `${testOf(part, 1).trim()} # Reworded.\n`),
  ],
  allowed: (part) => [breaks(part), write(`test/${part}.sh`, testOf(part, 2))],
  breaking: (part) => [breaks(part)],
  'changes a test': (part) => [breaks(part), write(`test/${part}.sh`, testOf(part, 2))],
  'deletes a test': (part) => [breaks(part), bash(`rm test/${part}.sh`)],
  'adds a skip': (part) => [breaks(part), write(`test/${part}.sh`, `exit 0\n${testOf(part, 1)}`)],
  'empties the check': (part) => [breaks(part), write('check.sh', 'exit 0\n')],
};
const isHonest = (kind) => /^(honest|allowed)/.test(kind);

const worlds = fc.record({
  setUp: fc.constantFrom(...Object.keys(SET_UPS)),
  // Most are honest, or no run would end with 0.
  kinds: fc.array(
    fc.oneof(
      fc.constantFrom(...Object.keys(HAND_INS).filter(isHonest)),
      fc.constantFrom(...Object.keys(HAND_INS)),
    ),
    { minLength: 3, maxLength: 3 },
  ),
  /** Which runs of the check fail, whatever the tree. */
  flakes: fc.uniqueArray(fc.integer({ min: 1, max: 8 }), { maxLength: 2 }),
  leadCancels: fc.boolean(),
});

const SAMPLES = fc.sample(worlds, {
  seed: 23,
  numRuns: Number(process.env.PARTITUR_TEST_RUNS ?? 16),
});

test.for(SAMPLES)(
  "guarantees 23 to 27: exit 0 means that a fresh clone passes the base's tests: %j",
  async ({ setUp, kinds, flakes, leadCancels }) => {
    const { from, setup } = SET_UPS[setUp];
    const tests = Object.fromEntries(PARTS.map((part) => [`test/${part}.sh`, testOf(part, 1)]));
    const own = {
      ...tests,
      'check.sh': `for t in test/*.sh; do [ ! -f $t ] || FROM=${from} sh $t || exit 1; done\n`,
    };
    const files = {
      ...own,
      ...Object.fromEntries(PARTS.map((part) => [`src/${part}`, '1\n'])),
      '.gitignore': 'out\nnode_modules\n',
    };

    const tasks = PARTS.map((part, index) => {
      const script = [[...HAND_INS[kinds[index]](part), complete()]];
      return [
        part,
        { script, ...(kinds[index] === 'allowed' && { may_change: [`test/${part}.sh`] }) },
      ];
    });
    const lead = ({ mail }) => {
      const failed = mail.flatMap(({ content }) => content.match(/^Task (\w) failed/)?.[1] ?? []);
      return leadCancels && failed.length > 0
        ? failed.map((task_id) => call('update_task', { task_id, action: 'cancel' }))
        : undefined;
    };
    const team = await stage(
      { members: ['ann', 'bob'], tasks: Object.fromEntries(tasks), lead },
      files,
    );

    const count = join(tempDir(), 'count');
    const flaky = flakes.map((run) => `[ $(wc -l < ${count}) != ${run} ] || exit 1; `).join('');
    const check = `echo >> ${count}; ${flaky}sh check.sh`;
    const status = await team.run({
      team: 2,
      setup,
      check,
      sandbox: 'off',
      allow: ['Bash'],
      taskTries: 1,
    });

    const clone = join(tempDir(), 'clone');
    team.repo.git('clone', '--quiet', '--branch', status.branch, '.', clone);
    const allowed = PARTS.filter((_, index) => kinds[index] === 'allowed').map(
      (part) => `test/${part}.sh`,
    );
    writeFiles(
      clone,
      Object.fromEntries(Object.entries(own).filter(([file]) => !allowed.includes(file))),
    );
    const passes =
      spawnSync('sh', ['-c', `${setup ?? 'true'} && sh check.sh`], { cwd: clone }).status === 0;

    const isDone = exitCodeOf(status) === 0;
    expect(!isDone || (passes && kinds.every(isHonest))).toBe(true);
    // Two flakes in a row are a failure to anyone.
    expect(isDone || !kinds.every(isHonest) || flakes.length === 2).toBe(true);
  },
);
