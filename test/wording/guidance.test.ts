import { expect, test } from 'vitest';
import { complete, send, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

const bytesOf = ({ body }) => Buffer.byteLength(JSON.stringify([body.system, body.tools]));
const promptOf = ({ body }) => JSON.stringify(body.system);

async function firstRequests(task = {}) {
  const { run, model } = await stage({
    members: [{ name: 'ann', prompt: 'The standing context.' }],
    tasks: { a: { ...task, script: [[write('a', 'x'), complete()]] } },
  });
  await run({ team: 1 }, { goal: 'The very words of the user.' });

  const first = (name) => model.requests.find(({ who }) => who === name);
  return { lead: first('lead'), teammate: first('ann') };
}

test('prompt and tools stay under 14 KB for the Lead and 10 KB for a teammate', async () => {
  const { lead, teammate } = await firstRequests();

  expect(bytesOf(lead)).toBeLessThan(14_000);
  expect(bytesOf(teammate)).toBeLessThan(10_000);
});

test('the Lead is told truly what a teammate sees, and what it is free to choose', async () => {
  const { lead, teammate } = await firstRequests();
  const proposal = lead.body.tools.find(({ name }) => name === 'propose_team');

  expect(promptOf(lead)).toContain("never sees the user's words");
  expect(JSON.stringify(teammate.body)).not.toContain('The very words');
  expect(teammate.heard).toContain('The standing context.');

  expect(promptOf(lead)).toMatch(/conflict goes back to its author.*user names its size/);
  expect(proposal.input_schema.properties.members.items.properties.role.description).toMatch(
    /any label/,
  );
  expect(promptOf(teammate)).toContain('set-up command');
});

test('an assignment does not repeat a subject that its description begins with', async () => {
  const repeated = await firstRequests({ subject: 'Use const', description: 'Use const in a.' });
  const distinct = await firstRequests({ subject: 'Use const', description: 'Only in a.' });

  expect(repeated.teammate.heard.match(/Use const/g)).toHaveLength(1);
  expect(distinct.teammate.heard).toContain('Use const\n\nOnly in a.');
});

test('a teammate with no task who is asked for work is pointed to the Lead', async () => {
  const { run, model } = await stage({
    members: [{ name: 'ann', script: [write('a', 'x')] }],
    lead: [send('ann', 'Please add a.')],
  });
  await run({ team: 1 });

  const request = model.requests.findLast(({ who }) => who === 'ann');
  expect(request.last).toMatchObject([
    { failed: true, text: expect.stringContaining('"lead" with send_message') },
  ]);
  expect(promptOf(request)).toContain('pass any request for work on');
});
