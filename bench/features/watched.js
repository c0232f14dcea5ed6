import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { scriptedTeam } from '../../dist/testing.js';
import { openEditor } from '../support/editor.js';
import { timed } from '../support/growth.js';
import { largeBoard } from '../support/large-board.js';
import { withCollector } from '../support/loopback.js';
import { PARTITUR } from '../support/scratch.js';
import { withScriptedModel } from '../support/scripted-run.js';

const FLAGS = ['--team=8', '--budget=100000', '--check=true'];

async function inEditor({ place }) {
  const editor = openEditor(place, FLAGS);
  const { sessionId } = await editor.ask('session/new', { cwd: place.cwd, mcpServers: [] });

  await editor.ask('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Build it.' }] });
  await editor.close();
}

/** `script` gives the command a terminal. */
async function inTerminal({ place: { cwd, env } }, allHandedIn) {
  const command = `stty cols 120 rows 40; exec "$NODE" "$PARTITUR" 'Build it.' ${FLAGS.join(' ')}`;
  const terminal = spawn('script', ['-qec', command, '/dev/null'], {
    cwd,
    env: { ...env, TERM: 'xterm', NODE: process.execPath, PARTITUR },
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const closed = once(terminal, 'close');

  await Promise.race([allHandedIn, closed]);
  terminal.stdin.write('/exit\r');
  await closed;
}

const run = ({ partitur }) => partitur(['run', 'Build it.', ...FLAGS]);

const WAYS = {
  '`run`': run,
  '`run`, with traces': (stage) => withCollector(stage.place, () => run(stage)),
  'in the terminal': inTerminal,
  'in an editor': inEditor,
};

function timeOf(way, count) {
  const play = scriptedTeam(largeBoard(count));
  let [left, finish] = [count];
  const allHandedIn = new Promise((resolve) => (finish = resolve));

  async function script(request) {
    const answer = await play(request);
    if (answer.name === 'complete_task' && --left === 0) finish();
    return answer;
  }

  return withScriptedModel({ script }, async (stage) => {
    const ms = await timed(() => way(stage, allHandedIn));
    if (left > 0) throw new Error(`${left} tasks were not done.`);
    return ms;
  });
}

/** The same work while a person watches. What is drawn shares a thread with the team. */
async function measure(count) {
  const times = {};
  for (const [name, way] of Object.entries(WAYS)) times[name] = await timeOf(way, count);
  return times;
}

export default { unit: 'tasks, watched', usual: 200, measure };
