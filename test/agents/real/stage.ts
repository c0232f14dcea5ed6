import { readdirSync, readlinkSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { inject, onTestFailed } from 'vitest';
import { NO_USAGE, priceOf } from '../../../machines/shared/model.ts';
import { providerOf } from '../../../machines/shared/model-ids.ts';
import { catalogueOf } from '../../../src/catalogue.ts';
import { listen } from '../../model/providers.ts';
import { stage } from '../../support/team.ts';
import { PROGRAMS } from './programs.ts';

/** Only a program's request for its next step offers the team's tools under such a name. */
const HAS_TEAM_TOOLS = /"name":"mcp_+team/;

/** A step that waits until the program has been told these words. Until then it ends its turn. */
export const once = (words, call) => ({ ...call, after: words });

/**
 * A team with real programs. `steps` has the calls of each program's model, in order. The Lead and
 * built-in teammates play `script`. With `isWordy`, every reply uses up its output limit.
 */
export async function stagePrograms(steps, script, { settings = {}, isWordy = false } = {}) {
  const agents = Object.fromEntries(Object.keys(steps).map((name) => [name, {}]));
  const team = await stage(script, {
    'README.md': 'A sample.\n',
    'partitur.json': JSON.stringify({ agents, team: 4, ...settings }),
    ...script.files,
  });
  const requests = [];

  const url = await listen(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const [name, program] = Object.entries(PROGRAMS).find(([, { path }]) => path.test(request.url));
    const isStep = HAS_TEAM_TOOLS.test(text);

    if (name === 'claude' && !isStep) {
      const { 'content-length': _, host, ...headers } = request.headers;
      const answer = await fetch(team.model.url + request.url, {
        method: 'POST',
        headers,
        body: text,
      });
      return response.writeHead(answer.status, [...answer.headers].flat()).end(await answer.text());
    }

    const body = JSON.parse(text);
    const isDue = isStep && text.includes(steps[name][0]?.after ?? '');
    const call = isDue ? steps[name].shift() : undefined;
    const usage = { input: Math.ceil(text.length / 4), output: isWordy ? program.limit(body) : 20 };
    requests.push({ model: program.model(body, request.url), text, usage, isStep });

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of program.events(call, `call_${requests.length}`, usage)) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  });

  Object.assign(team.env, {
    PATH: [inject('programs'), dirname(process.execPath), team.env.PATH].join(delimiter),
    ANTHROPIC_BASE_URL: url,
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: 'dummy-openai-key',
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'dummy-gemini-key',
  });

  function start(...args) {
    const run = team.cli(...args, '--json');
    onTestFailed(() => console.log(run.output.stdout, run.output.stderr));
    return run;
  }

  return {
    repo: team.repo,
    env: team.env,
    open: team.open,
    requests,
    start,
    /** All that the program had been told by its last step. */
    history: () => requests.findLast(({ isStep }) => isStep).text,

    /** Runs the command to its end. */
    async finish(...args) {
      const { ended, events } = start(...args);
      await ended;
      return { last: events().at(-1), events };
    },

    /** What the providers would charge for the programs' calls. */
    async charged() {
      let usd = 0;
      for (const { model, usage } of requests) {
        usd += priceOf({ ...NO_USAGE, ...usage }, (await catalogueOf(providerOf(model)))[model]);
      }
      return usd;
    },

    /** The programs of the processes that work in the repository or in the run's folder. */
    processes() {
      const folders = [team.repo.root, team.env.PARTITUR_HOME];

      return readdirSync('/proc').flatMap((pid) => {
        try {
          const cwd = readlinkSync(`/proc/${pid}/cwd`);
          const isOurs = folders.some((folder) => cwd.startsWith(folder));
          return isOurs ? readlinkSync(`/proc/${pid}/exe`) : [];
        } catch {
          return [];
        }
      });
    },
  };
}
