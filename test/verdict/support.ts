import { complete, write } from '../../src/testing/index.ts';
import { callsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

export const testOf = (name, body) =>
  `require('node:test')('${name}', () => {\n  const sum = require('../sum.js');\n  ${body}\n});\n`;
export const expects = (sum) => `require('node:assert').equal(sum(2, 3), ${sum});`;

export const SUM = 'module.exports = (a, b) => a + b;\n';
export const SUMS = {
  'sum.js': SUM,
  'test/sum.test.js': testOf('adds', expects(5)),
  'check.sh': 'node --test\n',
};
export const OLD_FAILURE = { 'test/old.test.js': testOf('was always broken', expects(0)) };

export const breakSum = write('sum.js', SUM.replace('+', '-'));
export const addFile = [write('a.txt', 'a\n'), complete()];

/** The sandbox has its own tests, and takes most of a short check's time. */
export const CHECKED = { team: 1, check: 'sh check.sh', sandbox: 'off', taskTries: 2 };

/** One teammate plays `script` on one task. */
export async function solo(script, files = SUMS, config = {}, { task, ...more } = {}) {
  const team = await stage({ members: ['ann'], tasks: { a: { script, ...task } }, ...more }, files);
  const status = await team.run({ ...CHECKED, ...config });
  const handIns = callsOf(team, 'ann').filter(({ name }) => name === 'complete_task');

  return {
    ...team,
    status,
    handIns,
    show: (file) => team.repo.git('show', `${status.branch}:${file}`),
  };
}
