import { once } from 'node:events';
import { createServer } from 'node:http';
import { startRun } from '../../dist/index.js';
import { scriptedTeam, startScriptedModel, VirtualClock } from '../../dist/testing.js';
import { withScratch } from './scratch.js';

export const MINUTE = 60_000;
export const CALL_MS = 20_000;

/** Lets a command take virtual time: the answer to `/N` comes N milliseconds later. */
async function serveSleep(clock) {
  const server = createServer(async ({ url }, response) => {
    await clock.sleep(Number(url.slice(1)));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    commandFor: (ms) => `node -e "http.get('${url}/${ms}', (r) => r.resume())"`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Time passes only while every effect of the run is asleep, so the machine's speed changes nothing. */
async function drive(run, clock) {
  const ticking = setInterval(() => {
    if (clock.sleeping > 0 && clock.sleeping === run.view.effects.size) clock.wakeNext();
  }, 1);
  return run.ended.finally(() => clearInterval(ticking));
}

/**
 * Runs a team on a virtual clock, in this process. `plan` gets a function that gives a command of
 * any length, and returns the script and the settings.
 */
export function virtualRun(files, plan, { hasLongCache = true } = {}) {
  return withScratch(files, async ({ cwd, env }) => {
    const clock = new VirtualClock();
    const sleeper = await serveSleep(clock);
    const { team, config } = plan(sleeper.commandFor);
    const script = scriptedTeam(team);

    const respond = async (request) => {
      if (!hasLongCache && request.body.system[0].cache_control.ttl) return { status: 400 };

      const answer = await script(request);
      request.body.messages = [];
      request.think();
      await clock.sleep(CALL_MS);
      return answer;
    };
    const model = await startScriptedModel(respond, { clock });

    // The run's own clock, by which it knows how long its agents wait.
    performance.now = () => clock.now();
    try {
      const run = await startRun({
        goal: 'Build it.',
        cwd,
        env: { ...env, ...model.env },
        config: { team: team.members.length, budget: 1_000, sandbox: 'off', ...config },
      });
      const status = await drive(run, clock);

      if (model.rejections.length > 0) throw new Error(model.rejections[0]);
      if (status.outcome !== 'done') throw new Error(`The run ended as ${status.outcome}.`);

      const { model: id, catalogue } = run.settings;
      return {
        usd: status.cost_usd,
        leadUsd: status.members.find(({ name }) => name === 'lead').cost_usd,
        minutes: clock.now() / MINUTE,
        teammateModel: { id, price: catalogue[id].price },
      };
    } finally {
      delete performance.now;
      sleeper.close();
      await model.close();
    }
  });
}
