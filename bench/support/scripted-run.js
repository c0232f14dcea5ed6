import { scriptedTeam, startScriptedModel } from '../../dist/testing.js';
import { PARTITUR, runNode, withScratch } from './scratch.js';

/** Gives `use` a repository, the strict scripted model's requests, and the command to run there. */
export function withScriptedModel({ script, files = {} }, use) {
  return withScratch(files, async (scratch) => {
    const model = await startScriptedModel(async (request) => {
      const answer = await script(request);
      request.answeredAt = performance.now();
      // Thousands of bodies would make this process the slow one.
      request.prefixBytes = JSON.stringify([request.body.system, request.body.tools]).length;
      request.body.messages = [];
      return answer;
    });

    const place = { ...scratch, env: { ...scratch.env, ...model.env } };
    const partitur = async (args, code) => {
      const ran = await runNode(place, [PARTITUR, ...args], code);
      if (model.rejections.length > 0) throw new Error(model.rejections[0]);
      return ran;
    };

    try {
      return await use({ requests: model.requests, partitur, place });
    } finally {
      await model.close();
    }
  });
}

/** The same, once the team has run. `use` also gets that run's figures. */
export function withScriptedRun({ team, flags = [], files, exitCode = 0 }, use) {
  return withScriptedModel({ script: scriptedTeam(team), files }, async (stage) => {
    const size = `--team=${team.members.length}`;
    const args = ['run', 'Build it.', '--json', size, '--budget=100000', ...flags];

    return use({ ...(await stage.partitur(args, exitCode)), ...stage });
  });
}
