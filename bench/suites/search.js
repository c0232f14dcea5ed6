import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { call, complete } from '../../dist/testing.js';
import { median, printTable, range, rounded } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';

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

/** A tool's time runs from the model's answer to its next request, so it includes the journal. */
export default async function search() {
  const ours = CASES.map(() => []);
  let finish = () => {};

  const steps = range(ROUNDS).flatMap(() =>
    CASES.map(([name, input], index) => ({ last }) => {
      finish(last);
      const start = performance.now();
      finish = ([result]) => {
        if (result.failed) throw new Error(result.text);
        ours[index].push(performance.now() - start);
      };
      return call(name, input);
    }),
  );
  const end = ({ last }) => {
    finish(last);
    return complete();
  };

  const files = Object.fromEntries(range(FILES).map(file));
  const team = { members: ['ann'], tasks: { a: { read_only: true, script: [...steps, end] } } };

  const rows = await withScriptedRun({ team, files }, async ({ place }) => {
    const rows = [];
    for (const [index, [name, input, args]] of CASES.entries()) {
      const theirs = [];
      for (const _ of range(ROUNDS)) theirs.push(await timeRipgrep(args, place));

      const [tool, peer] = [median(ours[index]), median(theirs)];
      const asked = `${name} \`${JSON.stringify(input)}\``;
      rows.push([asked, rounded(tool), rounded(peer), rounded(tool / peer, 2)]);
    }
    return rows;
  });

  printTable([`On ${rounded(FILES)} files`, 'Partitur, ms', 'ripgrep, ms', 'Ratio'], rows);
}
