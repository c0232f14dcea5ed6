import { continueRun, exportTrace, openRun } from '../../dist/index.js';
import { openEditor } from '../support/editor.js';
import { commands, timeEach } from '../support/growth.js';
import { largeBoard } from '../support/large-board.js';
import { withCollector } from '../support/loopback.js';
import { pageTimes } from '../support/page.js';
import { withScriptedRun } from '../support/scripted-run.js';

async function loadInEditor(place, sessionId) {
  const editor = openEditor(place);
  await editor.ask('session/load', { sessionId, cwd: place.cwd, mcpServers: [] });
  await editor.close();
}

function measure(count) {
  return withScriptedRun(
    { team: largeBoard(count), flags: ['--check=true'] },
    async ({ ms, partitur, place }) => {
      const run = await openRun(place);

      return {
        '`run`': ms,
        ...(await commands(partitur, [
          'status',
          'runs',
          'log --json',
          'log --task t7',
          'log --format=mermaid',
          'inbox lead',
          'resume',
          'ui --export ../run.html',
          'export ../run.partitur',
        ])),
        ...(await withCollector(place, () =>
          timeEach({
            '`trace`': () => partitur(['trace']),
            'library: `exportTrace`': () => exportTrace(place),
          }),
        )),
        ...(await timeEach({
          'editor: load the session': () => loadInEditor(place, run.id),
          'library: `status`': () => run.status(),
          'library: `events`': async () => {
            for await (const _ of run.events());
          },
        })),
        ...(await pageTimes(place, ['Charts', 'Tasks', 'Spend'])),
        ...(await commands(partitur, ['continue More.'])),
        ...(await timeEach({
          'library: `continueRun`': async () =>
            (
              await continueRun({ ...place, text: 'More.' })
            ).ended,
        })),
      };
    },
  );
}

export default { unit: 'tasks', usual: 1_000, measure };
