import { complete, write } from '../../dist/testing.js';
import { printTable, range, rounded } from '../support/figures.js';
import { bytesUnder } from '../support/scratch.js';
import { withScriptedRun } from '../support/scripted-run.js';

export default async function journal() {
  const script = [range(1_000).map((n) => write(`d/f${n}`, 'x')), complete()];
  const team = { members: ['ann'], tasks: { a: { script } } };

  const bytes = await withScriptedRun({ team }, ({ place }) =>
    bytesUnder(place.state, (name) => name === 'journal.jsonl'),
  );
  printTable(
    ['Measure', 'Partitur'],
    [['Journal for one response of 1,000 one-byte writes (MB)', rounded(bytes / 1e6, 1)]],
  );
}
