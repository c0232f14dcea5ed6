import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { call, scriptedTeam, startScriptedModel } from '../../dist/testing.js';
import { median, printTable, range, rounded } from '../support/figures.js';
import { PARTITUR, runNode, withScratch } from '../support/scratch.js';

const FILES = 50_000;
const ROUNDS = 7;

/** A tool's call, and the ripgrep command that answers the same question. */
const CASES = [
  ['grep', { pattern: 'value4242_7\\b' }, ['-n', 'value4242_7\\b']],
  ['grep', { pattern: 'nowhere' }, ['-n', 'nowhere']],
  ['grep', { pattern: 'VALUE\\d+42_7\\b', ignore_case: true }, ['-ni', 'VALUE\\d+42_7\\b']],
  ['grep', { pattern: 'export', files_only: true }, ['-l', 'export']],
  ['grep', { pattern: 'value4240_7', glob: '*.md' }, ['-n', '-g*.md', 'value4240_7']],
  ['glob', { pattern: '**/*.md' }, ['--files', '-g**/*.md']],
  ['glob', { pattern: 'src/p7/**/*.js' }, ['--files', '-gsrc/p7/**/*.js']],
];

function file(n) {
  const lines = range(50).map((line) => `export const value${n}_${line} = compute(${line});\n`);
  return [`src/p${n % 50}/d${n % 2000}/f${n}.${n % 10 ? 'js' : 'md'}`, lines.join('')];
}

async function timeRipgrep(args, { cwd, env }) {
  const start = performance.now();
  await promisify(execFile)(rgPath, [...args, '.'], { cwd, env, maxBuffer: 2 ** 28 }).catch(
    (error) => {
      if (error.code !== 1) throw error;
    },
  );
  return performance.now() - start;
}

/**
 * The Lead makes each call right after ripgrep has run, so that both meet the same load. A tool's
 * time runs from the model's answer to its next request, so it includes the journal.
 */
async function measure(scratch) {
  const times = CASES.map(() => ({ ours: [], theirs: [] }));
  let finish = () => {};

  const steps = CASES.map(([name, input, args], index) => async ({ last, step }) => {
    finish(last);
    times[index].theirs.push(await timeRipgrep(args, scratch));

    const start = performance.now();
    finish = ([result]) => {
      if (!result.failed) times[index].ours.push(performance.now() - start);
    };
    // The same calls again and again would be stopped as a loop.
    return call(name, { ...input, description: `Step ${step}` });
  });
  const end = ({ last }) => {
    finish(last);
    return 'Done.';
  };

  const study = [...range(ROUNDS).flatMap(() => steps), end];
  const model = await startScriptedModel(scriptedTeam({ study }));
  const place = { ...scratch, env: { ...scratch.env, ...model.env } };
  await runNode(place, [
    PARTITUR,
    'run',
    'Look.',
    '--json',
    '--no-check',
    '--budget=100000',
  ]).finally(() => model.close());

  if (times.some(({ ours }) => ours.length !== ROUNDS)) throw new Error('A tool call failed.');
  return times;
}

export default async function search() {
  const files = Object.fromEntries(range(FILES).map(file));
  const times = await withScratch(
    { ...files, '.gitignore': 'node_modules\ndist/\n*.log\n' },
    measure,
  );

  const rows = CASES.map(([name, input], index) => {
    const [ours, theirs] = [median(times[index].ours), median(times[index].theirs)];
    const asked = `${name} \`${JSON.stringify(input)}\``;
    return [asked, rounded(ours), rounded(theirs), rounded(ours / theirs, 2)];
  });
  printTable([`On ${rounded(FILES)} files`, 'Partitur, ms', 'ripgrep, ms', 'Ratio'], rows);
}
