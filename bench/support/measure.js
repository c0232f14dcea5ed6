// node measure.js CONTENDER AGENTS STEPS: one round of one contender, printed as JSON.
import { join } from 'node:path';
import { dataFiles, startInstantModel } from './instant-model.js';
import { bytesUnder, PARTITUR, runNode, withScratch } from './scratch.js';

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
    // The peers send their whole history too.
    '--compact-at=1000000',
  ],
  restate: (agents, state) => [peer('restate.js'), agents, state],
  langgraph: (agents, state) => [peer('langgraph.js'), agents, state],
  sdk: (agents) => [peer('bare-sdk.js'), agents],
};

function measure(contender, load) {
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

const [name, agents, steps] = process.argv.slice(2);
const load = { agents: Number(agents), steps: Number(steps) };
console.log(JSON.stringify(await measure(CONTENDERS[name], load)));
