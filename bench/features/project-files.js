import { bash, call, complete, read, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

const FILES_A_PACKAGE = 50;

/** What a repository that is set up for another agent has for each of its packages. */
function agentFiles(packages) {
  const { text } = uneven();
  const deny = ['Read(**/*.pem)', 'Edit(./packages/*/migrations/**)', 'Bash(curl *)'];

  return [
    ['.claude/settings.json', JSON.stringify({ permissions: { deny } })],
    ...packages.flatMap((folder, n) => [
      [`${folder}/AGENTS.md`, text(100)],
      [`.claude/rules/p${n}.md`, `---\npaths: ["${folder}/**"]\n---\n${text(50)}`],
      [
        `.agents/skills/s${n}/SKILL.md`,
        `---\nname: s${n}\ndescription: Skill ${n}.\n---\n${text(50)}`,
      ],
    ]),
  ];
}

/** Two tasks each read, search and run commands in five packages. */
async function measure(count) {
  const { code, path } = uneven();
  const packages = range(count / FILES_A_PACKAGE).map((n) => `packages/p${n}`);
  const sources = packages.flatMap((folder) =>
    ['key.pem', 'migrations/1.sql', 'index.js', ...range(FILES_A_PACKAGE - 3).map(path)].map(
      (name) => [`${folder}/${name}`, code(4)],
    ),
  );

  const steps = packages
    .slice(0, 5)
    .flatMap((folder) => [
      read(`${folder}/index.js`),
      call('grep', { pattern: 'v70 =', path: folder }),
      bash(`ls ${folder}`),
    ]);
  const script = [...steps, ({ task }) => [write(`${task}.txt`, 'x\n'), complete()]];
  const team = { members: ['ann'], tasks: { a: { script }, b: { script } } };

  const run = (files) =>
    withScriptedRun(
      { team, files: Object.fromEntries(files), flags: ['--check=true'] },
      ({ ms }) => ms,
    );
  return {
    '`run`': await run(sources),
    '`run`, with deny rules, instructions and skills': await run([
      ...sources,
      ...agentFiles(packages),
    ]),
  };
}

export default { unit: 'files in packages', usual: 500, measure };
