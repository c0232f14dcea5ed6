import { join } from 'node:path';
import { median, printTable, range, rounded } from '../support/figures.js';
import { dataFiles, startInstantModel } from '../support/instant-model.js';
import { bytesUnder, PARTITUR, runNode, withScratch } from '../support/scratch.js';

const ROUNDS = 5;
const peer = (name) => join(import.meta.dirname, '../peers', name);

const CONTENDERS = {
  partitur: (agents) => [
    PARTITUR,
    'run',
    'Read.',
    '--json',
    `--team=${agents}`,
    `--concurrency=${agents}`,
    '--budget=10000',
  ],
  langgraph: (agents, state) => [peer('langgraph.js'), agents, state],
  sdk: (agents) => [peer('bare-sdk.js'), agents],
};

export function measure(contender, load) {
  return withScratch(dataFiles(load.steps), async (scratch) => {
    const model = await startInstantModel(load);
    const env = { ...scratch.env, ...model.env };

    const { launchedAt, peakMiB } = await runNode(
      { ...scratch, env },
      contender(load.agents, scratch.state),
    ).finally(model.close);
    const { steps, firstRequestAt, firstStepAt, lastStepAt } = model.seen;
    if (steps !== load.agents * load.steps) throw new Error(`Only ${steps} steps were made.`);

    return {
      rate: steps / ((lastStepAt - firstStepAt) / 1000),
      launchMs: firstRequestAt - launchedAt,
      peakMiB,
      // The checkout of the data files is not state.
      diskMB: bytesUnder(scratch.state, (name) => !name.endsWith('.dat')) / 1e6,
    };
  });
}

/** Contenders take turns, so that a busy moment on the machine hits them all. */
async function compare(load) {
  const results = Object.fromEntries(Object.keys(CONTENDERS).map((name) => [name, []]));

  for (const _ of range(ROUNDS)) {
    for (const [name, contender] of Object.entries(CONTENDERS))
      results[name].push(await measure(contender, load));
  }
  return results;
}

function row(label, results, figure, digits = 0) {
  const [ours, theirs, bare] = Object.values(results).map((runs) =>
    median(runs.map((run) => run[figure])),
  );
  const lead = figure === 'rate' ? ours / theirs : theirs / ours;

  return [
    label,
    rounded(ours, digits),
    rounded(theirs, digits),
    `${rounded(lead, 1)}×`,
    rounded(bare, digits),
  ];
}

export default async function peers() {
  const wide = await compare({ agents: 64, steps: 50 });
  const long = await compare({ agents: 1, steps: 500 });

  printTable(
    ['Measure', 'Partitur', 'LangGraph.js', 'Better by', 'Bare SDK, nothing stored'],
    [
      row('Durable steps a second, 64 agents × 50 steps', wide, 'rate'),
      row('Durable steps a second, 1 agent × 500 steps', long, 'rate'),
      row('Peak memory, 64 × 50 (MiB)', wide, 'peakMiB'),
      row('Launch to first request (ms)', long, 'launchMs'),
      row('State on disk after 500 steps (MB)', long, 'diskMB', 1),
    ],
  );
}
