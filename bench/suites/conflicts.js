import { bash, complete } from '../../dist/testing.js';
import { printTable, range, rounded } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';

const TEAM = 16;
const CALL_MS = 500;

/** The file that each teammate appends to, and how long its work takes. */
const CASES = {
  'One file': () => ({ file: 'LOG0', workMs: 0 }),
  'One file, handed in a second apart': (n) => ({ file: 'LOG0', workMs: n * 1_000 }),
  'Four files, four teammates each': (n) => ({ file: `LOG${n % 4}`, workMs: 0 }),
};

function measure(jobOf) {
  const ids = range(TEAM).map((n) => `t${n}`);
  let begun = 0;
  let start;
  const allHaveBegun = new Promise((resolve) => {
    start = resolve;
  });
  let reworks = 0;

  const scriptOf =
    ({ file, workMs }) =>
    async ({ task, step }) => {
      if (step > 0) {
        reworks += 1;
        const keepBoth = bash(`sed -i.bak '/^[<=>]\\{7\\}/d' ${file} && rm ${file}.bak`);
        return { content: [keepBoth, complete()], thinkMs: CALL_MS };
      }

      // Nothing is merged until every worktree has been made from the base.
      if (++begun === TEAM) start(performance.now());
      await allHaveBegun;
      return { content: [bash(`echo ${task} >> ${file}`), complete()], thinkMs: workMs };
    };
  const team = {
    members: ids.map((id) => ({ name: `m-${id}`, task_id: id })),
    tasks: Object.fromEntries(ids.map((id, n) => [id, { script: scriptOf(jobOf(n)) }])),
  };
  const files = Object.fromEntries(range(4).map((n) => [`LOG${n}`, 'head\n']));
  const flags = [`--concurrency=${TEAM + 1}`, '--check=sleep 0.3'];

  return withScriptedRun({ team, files, flags }, async ({ requests }) => {
    const ms = requests.at(-1).arrivedAt - (await allHaveBegun);
    return [reworks, rounded(ms / 1000, 1)];
  });
}

export default async function conflicts() {
  const rows = [];
  for (const [name, jobOf] of Object.entries(CASES)) rows.push([name, ...(await measure(jobOf))]);

  printTable([`${TEAM} teammates each append a line`, 'Reworks', 'Wall time (s)'], rows);
}
