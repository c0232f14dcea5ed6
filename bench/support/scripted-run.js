import { scriptedTeam, startScriptedModel } from '../../dist/testing.js';
import { PARTITUR, runNode, withScratch } from './scratch.js';

/** Runs the command against the strict scripted model. `use` gets the requests and can run more. */
export function withScriptedRun({ team, flags = [], files = {}, exitCode = 0 }, use) {
  return withScratch(files, async (scratch) => {
    const script = scriptedTeam(team);
    const model = await startScriptedModel(async (request) => {
      const answer = await script(request);
      request.answeredAt = performance.now();
      // Thousands of bodies would make this process the slow one.
      request.prefixBytes = JSON.stringify([request.body.system, request.body.tools]).length;
      request.body.messages = [];
      return answer;
    });

    const place = { ...scratch, env: { ...scratch.env, ...model.env } };
    const partitur = (args, code) => runNode(place, [PARTITUR, ...args], code);

    try {
      const size = `--team=${team.members.length}`;
      const run = await partitur(
        ['run', 'Build it.', '--json', size, '--budget=100000', ...flags],
        exitCode,
      );
      if (model.rejections.length > 0) throw new Error(model.rejections[0]);

      return await use({ ...run, requests: model.requests, partitur, place });
    } finally {
      await model.close();
    }
  });
}
