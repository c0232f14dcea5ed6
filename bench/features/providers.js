import { dataFiles, startInstantModel } from '../support/instant-model.js';
import { PARTITUR, runNode, withScratch } from '../support/scratch.js';

const AGENTS = 4;

const MODELS = {
  'Messages API': 'sonnet',
  'Chat Completions': 'openai-chat:gpt-5.4',
  Responses: 'openai:gpt-5.4',
};

/** A Claude Lead's teammates each read `steps` files, one a call. */
function run(model, steps) {
  return withScratch(dataFiles(steps), async (scratch) => {
    const endpoint = await startInstantModel({ agents: AGENTS, steps });
    const env = { ...scratch.env, ...endpoint.env };
    const flags = [
      '--json',
      '--check=true',
      `--team=${AGENTS}`,
      '--budget=10000',
      `--model=${model}`,
    ];

    const { ms } = await runNode({ ...scratch, env }, [PARTITUR, 'run', 'Read.', ...flags]).finally(
      endpoint.close,
    );
    const made = endpoint.seen.steps;
    if (made !== AGENTS * steps) throw new Error(`${model} made only ${made} steps.`);
    return ms;
  });
}

async function measure(steps) {
  const times = {};
  for (const [api, model] of Object.entries(MODELS))
    times[`\`run\`, ${api}`] = await run(model, steps);
  return times;
}

export default { unit: `steps of ${AGENTS} teammates`, usual: 25, measure };
